// Operators that look each element up among the keys in their attributes.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "ml/column.hpp"

namespace mortise::aicpu {
namespace {

// The text of a string, or the bytes of a number of that type.
std::string DefaultLabel(Node node, DataType type) {
  Value given = OneOf(node, {"default_tensor"});
  if (!given) {
    given = node.Attr(type == DataType::kString ? "default_string"
                      : IsInteger(type)         ? "default_int64"
                                                : "default_float");
  }
  if (given.size() != 1 || (given.type() == DataType::kString) != (type == DataType::kString)) {
    Invalid("its default is ", given.type(), given.dims(), "; wanted one ", type);
  }
  if (type == DataType::kString) return std::string(given.strings()[0]);
  ExpectReal(given.type());
  uint64_t number = 0;
  Convert(given.type(), given.data(), type, &number, 1);
  return {reinterpret_cast<const char*>(&number), BitsOf(type) / 8};
}

std::string MappingTable(Node node, const Column& keys, const Column& values, KeyIndex::Repeats repeats) {
  if (keys.size() != values.size()) Invalid("it has ", keys.size(), " keys, but ", values.size(), " values");
  TableWriter table;
  KeyIndex::Write(keys, repeats, table);
  values.Write(table);
  table.PutBytes(DefaultLabel(node, values.type()));
  return std::move(table).Finish();
}

// From strings to integers or back, as the input's type says.
std::string TwoWayTable(Node node, Value given_strings, Span<const int64_t> given_integers) {
  const std::string none = PackStrings(std::vector<std::string_view>());
  const Column strings = given_strings ? Column(given_strings) : Column(DataType::kString, 0, none);
  const Column integers = Column::OfIntegers(given_integers);
  const bool is_from_strings = node.Input(0).type() == DataType::kString;
  return MappingTable(node, is_from_strings ? strings : integers, is_from_strings ? integers : strings,
                      KeyIndex::Repeats::kLast);
}

// A float is cut to an integer, as by Cast. One that no integer stands for is in no category.
std::vector<int64_t> FindCategories(const KeyIndex& categories, Value x) {
  if (x.type() == DataType::kString || IsInteger(x.type())) return categories.Find(Column(x));
  const Elements<int64_t> whole(x);
  const Elements<double> exact(x);
  std::vector<int64_t> positions = categories.Find(Column::OfIntegers(Span<const int64_t>(whole.data(), whole.size())));
  for (int64_t i = 0; i < exact.size(); ++i) {
    if (std::isnan(exact[i]) || std::abs(exact[i]) >= 0x1p63) positions[i] = KeyIndex::kNotFound;
  }
  return positions;
}

std::string DescribeElement(Value x, int64_t index) {
  if (x.type() == DataType::kString) return StrCat("'", Column(x)[index], "'");
  return IsInteger(x.type()) ? StrCat(Elements<int64_t>(x)[index]) : StrCat(Elements<double>(x)[index]);
}

}  // namespace

std::string CategoryMapperTable(Node node) {
  return TwoWayTable(node, node.Attr("cats_strings"), node.IntsAttr("cats_int64s"));
}

std::string LabelEncoderTable(Node node) {
  if (node.version() == 1) {
    const Value classes = node.Attr("classes_strings");
    std::vector<int64_t> positions(classes ? classes.size() : 0);
    std::ranges::iota(positions, 0);
    return TwoWayTable(node, classes, positions);
  }
  const Value keys = OneOf(node, {"keys_strings", "keys_int64s", "keys_floats", "keys_tensor"});
  const Value values = OneOf(node, {"values_strings", "values_int64s", "values_floats", "values_tensor"});
  if (!keys || !values) Invalid("it has no ", keys ? "values" : "keys");
  // Version 4 is the first to say which of two equal keys counts. Before it, ONNX Runtime takes the first.
  return MappingTable(node, Column(keys), Column(values),
                      node.version() < 4 ? KeyIndex::Repeats::kFirst : KeyIndex::Repeats::kLast);
}

Kernel PrepareMapping(const KernelSetup& setup) {
  TableReader table(setup.table);
  const KeyIndex keys(table);
  const Column values = Column::Read(table);
  return [keys, values, otherwise = table.GetBytes()](const KernelContext& context) {
    const Value x = context.Input(0);
    values.Gather(keys.Find(Column(x)), context, 0, x.dims(), otherwise);
  };
}

std::string OneHotEncoderTable(Node node) {
  const Value categories = OneOf(node, {"cats_strings", "cats_int64s"});
  if (!categories) Invalid("it has no categories");
  TableWriter table;
  KeyIndex::Write(Column(categories), KeyIndex::Repeats::kLast, table);
  return std::move(table).Finish();
}

Kernel PrepareOneHotEncoder(const KernelSetup& setup) {
  TableReader table(setup.table);
  return
      [categories = KeyIndex(table), allows_unknown = setup.node.IntAttr("zeros") != 0](const KernelContext& context) {
        const Value x = context.Input(0);
        Ints dims = x.dims();
        dims.Append(categories.size());
        const Span<float> y = context.Output(0, dims).mutable_elements<float>();
        std::ranges::fill(y, 0.0F);
        const std::vector<int64_t> positions = FindCategories(categories, x);
        for (int64_t i = 0; i < std::ssize(positions); ++i) {
          if (positions[i] != KeyIndex::kNotFound) {
            y[i * categories.size() + positions[i]] = 1;
          } else if (!allows_unknown) {
            Fail("element ", i, " is ", DescribeElement(x, i), ", which is none of its categories, and 'zeros' is 0");
          }
        }
      };
}

}  // namespace mortise::aicpu
