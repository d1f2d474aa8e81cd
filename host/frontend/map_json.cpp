#include "frontend/map_json.hpp"

#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/elements.hpp"
#include "graph/maps.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

// Keys or values, as they are read.
class JsonColumn {
 public:
  explicit JsonColumn(DataType type) : type_(type) {}

  void AddKey(const std::string& key) {
    if (type_ == DataType::kString) return strings_.push_back(key);
    int64_t number = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), number);
    if (error != std::errc() || end != key.data() + key.size()) Reject("it is no whole number of 64 bits");
    AppendElement(bytes_, type_, number);
  }

  void AddValue(const nlohmann::json& value) {
    if (type_ == DataType::kString ? !value.is_string() : !value.is_number())
      Reject("its value is of type ", value.type_name(), "; wanted ", type_);
    if (type_ == DataType::kString) return strings_.push_back(value);
    if (value.is_number_integer() && (!value.is_number_unsigned() || std::in_range<int64_t>(value.get<uint64_t>())))
      return AppendElement(bytes_, type_, value.get<int64_t>());
    if (type_ == DataType::kFloat32 && std::abs(value.get<double>()) > std::numeric_limits<float>::max())
      Reject(type_, " cannot hold ", value.get<double>());
    AppendElement(bytes_, type_, value.get<double>());
  }

  Tensor ToTensor(size_t count) const {
    return Tensor::FromBytes({type_, Shape{static_cast<int64_t>(count)}},
                             type_ == DataType::kString ? PackStrings(strings_) : bytes_);
  }

 private:
  DataType type_;
  std::string bytes_;
  std::vector<std::string> strings_;
};

Map MapFromJson(const nlohmann::json& object, DataType type) {
  if (!object.is_object()) Reject("it holds a value of type ", object.type_name(), "; wanted an object for each map");
  JsonColumn keys(KeyTypeOf(type));
  JsonColumn values(ValueTypeOf(type));
  for (const auto& entry : object.items()) {
    const auto add = [&] {
      keys.AddKey(entry.key());
      values.AddValue(entry.value());
    };
    WithContext([&] { return StrCat("key '", entry.key(), "'"); }, add);
  }
  return {keys.ToTensor(object.size()), values.ToTensor(object.size())};
}

}  // namespace

Tensor ParseMapJson(std::string_view text, DataType type) {
  if (!IsMap(type)) Reject("only a map is read from JSON; for ", type, ", use .npy, .pb or .bin");
  nlohmann::json json;
  try {
    json = nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    Reject("it is not JSON in UTF-8: ", error.what());
  }
  if (!json.is_array()) return TensorOfMaps({type, Shape()}, {MapFromJson(json, type)});
  std::vector<Map> maps;
  for (const nlohmann::json& object : json) maps.push_back(MapFromJson(object, type));
  return TensorOfMaps({type, Shape{std::ssize(maps)}}, maps);
}

}  // namespace mortise::host
