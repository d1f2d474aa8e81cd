#include "maps.hpp"

#include <vector>

#include "mortise/bytes.hpp"

namespace mortise::python {
namespace {

void ElementsToPython(DataType type, std::string_view bytes, size_t count, std::vector<nb::object>& elements) {
  elements.clear();
  if (type == DataType::kString) {
    for (const std::string_view text : UnpackStrings(bytes, count)) elements.push_back(DecodeText(text));
    return;
  }
  for (ByteReader reader(bytes); elements.size() < count;) {
    if (type == DataType::kInt64) {
      elements.push_back(nb::int_(reader.Get<int64_t>()));
    } else {
      elements.push_back(nb::float_(type == DataType::kFloat32 ? reader.Get<float>() : reader.Get<double>()));
    }
  }
}

}  // namespace

nb::object MapsToPython(const MortiseTensor* tensor) {
  const MortiseType& type = *MortiseTensorType(tensor);
  const auto map_type = static_cast<DataType>(type.data_type);
  const std::string_view bytes(static_cast<const char*>(MortiseTensorData(tensor)), MortiseTensorByteSize(tensor));
  nb::list dicts;
  std::string_view previous_keys;
  std::vector<nb::object> keys;
  std::vector<nb::object> values;
  for (const MapItem& map : UnpackMaps(bytes, type.rank == 0 ? 1 : type.dims[0])) {
    // The rows of a classifier all have the same keys.
    if (std::exchange(previous_keys, map.keys) != map.keys || keys.size() != map.size)
      ElementsToPython(KeyTypeOf(map_type), map.keys, map.size, keys);
    ElementsToPython(ValueTypeOf(map_type), map.values, map.size, values);
    const nb::dict dict;
    for (size_t i = 0; i < map.size; ++i) dict[keys[i]] = values[i];
    dicts.append(dict);
  }
  if (type.rank == 0) return dicts[0];
  return dicts;
}

}  // namespace mortise::python
