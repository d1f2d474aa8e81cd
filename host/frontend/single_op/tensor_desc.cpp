#include "frontend/single_op/tensor_desc.hpp"

#include <algorithm>

#include "graph/elements.hpp"
#include "ops/ascend/formats.hpp"

namespace mortise::host {
namespace {

constexpr int64_t kUnknownRank = -2;

std::optional<Shape> ReadShape(const JsonField& field, DataType type) {
  Shape shape;
  Shape smallest;
  const std::vector<JsonField> dims = field.Items();
  for (const JsonField& dim : dims) {
    const int64_t size = dim.Int();
    if (size < kUnknownRank) dim.Reject("it is ", size, "; wanted a size, -1 if that is unknown, or -2 if the rank is");
    if (size == kUnknownRank) {
      if (dims.size() > 1) dim.Reject("-2 stands for an unknown rank, so the shape must be just [-2]");
      return std::nullopt;
    }
    shape.push_back(size);
    smallest.push_back(std::max<int64_t>(size, 1));
  }
  if (type != DataType::kUndefined) field.Blame([&] { CheckedByteSize(type, smallest); });
  return shape;
}

DimRange ReadRange(const JsonField& field) {
  const std::vector<JsonField> bounds = field.Items();
  if (bounds.size() != 2) field.Reject("its length is ", bounds.size(), "; wanted a pair, [low, high]");
  const DimRange range{bounds[0].Int(), bounds[1].Int()};
  if (range.low < 0) field.Reject("low is ", range.low, "; wanted 0 or more");
  if (range.high != -1 && range.low > range.high) {
    field.Reject("low is ", range.low, ", which is above high, ", range.high, "; a high of -1 means unbounded");
  }
  return range;
}

std::vector<DimRange> ReadRanges(const JsonField& desc, const Shape& shape) {
  const std::optional<JsonField> field = desc.Find("shape_range");
  const std::vector<JsonField> pairs = field ? field->Items() : std::vector<JsonField>();
  const auto open_count = std::ranges::count(shape, MORTISE_UNKNOWN);
  if (std::ssize(pairs) != open_count) {
    desc.Reject("shape_range has ", pairs.size(), " ranges; wanted ", open_count, ", one for each -1 in the shape");
  }
  std::vector<DimRange> ranges;
  auto pair = pairs.begin();
  for (const int64_t size : shape) ranges.push_back(size >= 0 ? DimRange{size, size} : ReadRange(*pair++));
  return ranges;
}

void ReadOrigin(const JsonField& field, SingleOpTensorDesc& desc) {
  const std::optional<JsonField> format = field.Find("origin_format");
  const std::optional<JsonField> shape = field.Find("origin_shape");
  desc.origin_format = format ? format->As(ParseFormat) : desc.format;
  if (desc.origin_format == kFormatReserved) format->Reject("it is undefined, on a tensor that is present");
  desc.states_origin_shape = shape && !shape->Items().empty();
  desc.origin_shape = desc.states_origin_shape ? ReadShape(*shape, desc.data_type) : desc.shape;
  desc.origin_ranges = OriginRanges(desc);
}

Tensor ReadConstant(const JsonField& field, const ValueType& type) {
  if (!type.has_static_shape()) field.Reject("the tensor is ", ToString(type), "; a constant needs a fixed shape");
  const std::vector<JsonField> elements = field.is_list() ? field.Items() : std::vector{field};
  if (elements.size() != ElementCount(*type.shape)) {
    field.Reject("it has ", elements.size(), " elements; shape ", *type.shape, " needs ", ElementCount(*type.shape));
  }
  std::string bytes;
  for (const JsonField& element : elements) {
    const auto append = [&](auto number) { element.Blame([&] { AppendElement(bytes, type.data_type, number); }); };
    if (type.data_type == DataType::kBool) {
      append(element.Bool() ? 1.0 : 0.0);
    } else if (type.data_type == DataType::kUint64) {
      bytes += Tensor::Scalar(DataType::kUint64, element.Unsigned()).bytes();
    } else if (IsSignedInteger(type.data_type) || IsUnsignedInteger(type.data_type)) {
      append(element.Int());
    } else {
      append(element.Number());
    }
  }
  return Tensor::FromBytes(type, std::move(bytes));
}

}  // namespace

SingleOpTensorDesc ReadTensorDesc(const JsonField& field, bool is_input) {
  // param_type means nothing here, but the samples that people start from have it.
  field.WarnOfOtherKeys({"format", "type", "shape", "shape_range", "origin_format", "origin_shape", "name",
                         "dynamic_input", "is_const", "const_value", "param_type"});
  SingleOpTensorDesc desc;
  desc.format = field["format"].As(ParseFormat);
  desc.data_type = field["type"].As(ParseDataType);
  desc.shape = ReadShape(field["shape"], desc.data_type);
  if (const auto name = field.Find("name")) desc.name = name->String();
  if (const auto group = field.Find("dynamic_input"); group && is_input) desc.dynamic_input = group->String();

  if (desc.is_absent() || desc.format == kFormatReserved) {
    if (!is_input) field.Reject("its type or format is undefined; only an input can be left out");
    if (desc.is_absent() != (desc.format == kFormatReserved)) {
      field.Reject("its type is ", desc.data_type, " and its format ", FormatName(desc.format),
                   "; an input that is left out has type UNDEFINED and format RESERVED");
    }
    for (const int64_t size : desc.shape.value_or(Shape())) desc.ranges.push_back({std::max<int64_t>(size, 0), size});
    return desc;
  }
  desc.ranges = ReadRanges(field, desc.shape.value_or(Shape()));
  ReadOrigin(field, desc);

  const std::optional<JsonField> is_const = field.Find("is_const");
  if (is_const && is_const->Bool()) {
    if (!is_input) is_const->Reject("only an input can be a constant");
    desc.constant = ReadConstant(field["const_value"], desc.type());
  } else if (!is_const && field.Find("const_value")) {
    field.Warn("ignoring const_value, since is_const is not given");
  }
  return desc;
}

}  // namespace mortise::host
