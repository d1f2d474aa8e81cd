#include "cli/tensor_flag.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <ranges>

#include "cli/command.hpp"

namespace mortise::cli {
namespace {

int32_t ParseTypeName(std::string name) {
  const std::map<std::string, std::string> aliases{{"float", "float32"}, {"fp32", "float32"},  {"half", "float16"},
                                                   {"fp16", "float16"},  {"bf16", "bfloat16"}, {"double", "float64"}};
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (aliases.contains(name)) name = aliases.at(name);
  for (int32_t type = MORTISE_FLOAT32; type <= MORTISE_FLOAT6E3M2; ++type) {
    if (name == NameOf(static_cast<DataType>(type))) return type;
  }
  BadUsage("the type is '", name, "'; wanted one such as float32, float16 or int32");
}

Shape ParseDims(const std::string& text) {
  std::string bare = text;
  std::erase_if(bare, [](char letter) { return std::string_view(" []()").contains(letter); });
  std::ranges::replace(bare, 'x', ',');
  if (bare.ends_with(',')) bare.pop_back();
  Shape dims;
  for (const auto word : std::views::split(bare, ',')) {
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), dims.emplace_back());
    if (error != std::errc() || end != word.data() + word.size() || dims.back() < MORTISE_UNKNOWN) {
      BadUsage("the shape is '", text, "'; wanted sizes such as 8,16");
    }
  }
  return dims;
}

}  // namespace

// Names and paths may both hold '=', so the split is the first that gives the name of a port.
TensorFlag SplitTensorFlag(const Session& session, Side side, const std::string& text) {
  const bool is_input = side == Side::kInput;
  const size_t count = is_input ? session.input_count() : session.output_count();
  const size_t first = text.find('=');
  if (first == std::string::npos) {
    const bool is_the_only_one =
        count == 1 || (is_input && count > 1 && session.input(0).has_default == 0 && session.input(1).has_default != 0);
    if (is_the_only_one) return {0, text};
    BadUsage(is_input ? "--input" : "--expect", " is '", text, "'; wanted NAME=FILE");
  }
  for (size_t split = first; split != std::string::npos; split = text.find('=', split + 1)) {
    for (size_t i = 0; i < count; ++i) {
      const MortisePort& port = is_input ? session.input(i) : session.output(i);
      if (text.compare(0, split, port.name) == 0) return {i, text.substr(split + 1)};
    }
  }
  const std::string key = text.substr(0, first);
  return {is_input ? session.FindInput(key) : session.FindOutput(key), text.substr(first + 1)};
}

Tensor LoadTensorFlag(const std::string& file, MortiseType described) {
  std::error_code unreadable;
  if (std::ranges::count(file, ':') < 2 || std::filesystem::exists(file, unreadable))
    return Tensor::Load(file, &described);
  const size_t shape_at = file.rfind(':');
  const size_t type_at = file.rfind(':', shape_at - 1);
  const Shape dims = ParseDims(file.substr(shape_at + 1));
  described = {sizeof described, ParseTypeName(file.substr(type_at + 1, shape_at - type_at - 1)), 0,
               static_cast<int32_t>(dims.size()), dims.data()};
  const std::string path = file.substr(0, type_at);
  Tensor tensor = Tensor::Load(path, &described);
  const auto agrees = [](int64_t given, int64_t found) { return given == MORTISE_UNKNOWN || given == found; };
  const auto type = static_cast<DataType>(described.data_type);
  if (tensor.type() != type || !std::ranges::equal(dims, tensor.dims(), agrees)) {
    BadUsage(path, ": it holds ", tensor.type(), tensor.dims(), ", and not ", type, dims);
  }
  return tensor;
}

}  // namespace mortise::cli
