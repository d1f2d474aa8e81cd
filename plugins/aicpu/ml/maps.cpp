// From maps to tensors, and back.
#include <algorithm>
#include <charconv>
#include <numeric>

#include "common/attributes.hpp"
#include "ml/column.hpp"
#include "ml/scores.hpp"

namespace mortise::aicpu {
namespace {

struct MapColumns {
  Column keys;
  Column values;
};

MapColumns ColumnsOfMap(Value map) {
  ExpectRank(map, "X", 0);
  const MapItem item = map.maps()[0];
  const auto size = static_cast<int64_t>(item.size);
  return {{KeyTypeOf(map.type()), size, item.keys}, {ValueTypeOf(map.type()), size, item.values}};
}

// Zero, as a number of that type, or the empty string.
std::string_view BlankOf(DataType type) { return {"\0\0\0\0\0\0\0", BitsOf(type) / 8}; }

template <class T>
bool ParsesWhole(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

template <class T>
T ParseMapValue(std::string_view text) {
  std::string_view digits = text.substr(std::min(text.size(), text.find_first_not_of(' ')));
  if (digits.starts_with('+')) digits.remove_prefix(1);
  T number = 0;
  if (ParsesWhole(digits, number)) return number;
  double real = 0;
  if (!ParsesWhole(digits, real)) Fail("the value '", text, "' is not a number");
  Convert(DataType::kFloat64, &real, kTypeOf<T>, &number, 1);
  return number;
}

template <class T>
std::string MapValuesAs(const Column& values) {
  std::vector<T> numbers(values.size());
  if (values.type() == DataType::kString) {
    for (int64_t i = 0; i < values.size(); ++i) numbers[i] = ParseMapValue<T>(values[i]);
  } else {
    Convert(values.type(), values.bytes().data(), kTypeOf<T>, numbers.data(), values.size());
  }
  return std::string(AsBytes<const T>(numbers));
}

// The bytes of a tensor of that type.
std::string CastMapValues(const Column& values, DataType type) {
  if (type == values.type()) return std::string(values.bytes());
  if (type == DataType::kFloat32) return MapValuesAs<float>(values);
  if (type == DataType::kInt64) return MapValuesAs<int64_t>(values);
  std::vector<std::string> strings;
  for (int64_t i = 0; i < values.size(); ++i) {
    std::array<char, 64> text{};  // The largest float32 has 39 digits.
    const auto number = ByteReader(values[i]).Get<float>();
    strings.emplace_back(text.data(), std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed, 6).ptr);
  }
  return PackStrings(strings);
}

}  // namespace

void CastMap(const KernelContext& context) {
  const auto [key_column, values] = ColumnsOfMap(context.Input(0));
  const Span<const int64_t> keys(reinterpret_cast<const int64_t*>(key_column.bytes().data()), key_column.size());
  std::vector<int64_t> positions;
  if (ChoiceIndex(context.node(), "map_form", {"DENSE", "SPARSE"}) == 0) {
    positions.resize(keys.size());
    std::ranges::iota(positions, 0);
    std::ranges::stable_sort(positions, {}, [&](int64_t position) { return keys[position]; });
  } else {
    positions.assign(context.node().IntAttr("max_map"), KeyIndex::kNotFound);
    for (int64_t i = 0; i < std::ssize(keys); ++i) {
      if (keys[i] < 0) Fail("the map has the key ", keys[i], "; wanted none that is negative");
      if (keys[i] < std::ssize(positions)) positions[keys[i]] = i;
    }
  }
  const DataType type = context.OutputType(0);
  const std::string cast = CastMapValues(values, type);
  // The standard does not say how a gap is spelled as a string. This is ONNX Runtime's way.
  const std::string_view gap = type == DataType::kString ? "0.f" : BlankOf(type);
  Column(type, values.size(), cast).Gather(positions, context, 0, Ints{1, std::ssize(positions)}, gap);
}

std::string DictVectorizerTable(Node node) {
  const Value vocabulary = OneOf(node, {"string_vocabulary", "int64_vocabulary"});
  if (!vocabulary) Invalid("it has no vocabulary");
  TableWriter table;
  KeyIndex::Write(Column(vocabulary), KeyIndex::Repeats::kInvalid, table);
  return std::move(table).Finish();
}

Kernel PrepareDictVectorizer(const KernelSetup& setup) {
  TableReader table(setup.table);
  return [vocabulary = KeyIndex(table)](const KernelContext& context) {
    const auto [keys, values] = ColumnsOfMap(context.Input(0));
    const std::vector<int64_t> columns = vocabulary.Find(keys);
    std::vector<int64_t> positions(vocabulary.size(), KeyIndex::kNotFound);
    for (int64_t i = 0; i < keys.size(); ++i) {
      if (columns[i] != KeyIndex::kNotFound) positions[columns[i]] = i;
    }
    values.Gather(positions, context, 0, Ints{1, vocabulary.size()}, BlankOf(values.type()));
  };
}

std::string ZipMapTable(Node node) {
  TableWriter table;
  ClassLabels(node).Write(table);
  return std::move(table).Finish();
}

Kernel PrepareZipMap(const KernelSetup& setup) {
  TableReader table(setup.table);
  return [labels = Column::Read(table)](const KernelContext& context) {
    const FeatureRows<float> x(context.Input(0));
    x.ExpectWidth(labels.size());
    std::vector<MapItem> maps(x.rows());
    for (int64_t row = 0; row < x.rows(); ++row) maps[row] = {x[row].size(), labels.bytes(), AsBytes(x[row])};
    context.SetOutput(0, Ints{x.rows()}, PackMaps(maps));
  };
}

}  // namespace mortise::aicpu
