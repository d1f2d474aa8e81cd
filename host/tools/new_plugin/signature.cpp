#include "tools/new_plugin/signature.hpp"

#include <algorithm>
#include <array>

#include "tools/new_plugin/source_text.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

constexpr auto kSpellings = std::to_array<TypeSpelling>({
    {DataType::kUndefined, "kUndefined", "void", "MORTISE_UNDEFINED", "void"},
    {DataType::kBool, "kBool", "bool", "MORTISE_BOOL", "bool"},
    {DataType::kInt8, "kInt8", "int8_t", "MORTISE_INT8", "int8_t"},
    {DataType::kInt16, "kInt16", "int16_t", "MORTISE_INT16", "int16_t"},
    {DataType::kInt32, "kInt32", "int32_t", "MORTISE_INT32", "int32_t"},
    {DataType::kInt64, "kInt64", "int64_t", "MORTISE_INT64", "int64_t"},
    {DataType::kUint8, "kUint8", "uint8_t", "MORTISE_UINT8", "uint8_t"},
    {DataType::kUint16, "kUint16", "uint16_t", "MORTISE_UINT16", "uint16_t"},
    {DataType::kUint32, "kUint32", "uint32_t", "MORTISE_UINT32", "uint32_t"},
    {DataType::kUint64, "kUint64", "uint64_t", "MORTISE_UINT64", "uint64_t"},
    {DataType::kFloat16, "kFloat16", "Float16", "MORTISE_FLOAT16", "Float16"},
    {DataType::kBFloat16, "kBFloat16", "BFloat16", "MORTISE_BFLOAT16", "BFloat16"},
    {DataType::kFloat32, "kFloat32", "float", "MORTISE_FLOAT32", "float"},
    {DataType::kFloat64, "kFloat64", "double", "MORTISE_FLOAT64", "double"},
    {DataType::kComplex64, "kComplex64", "std::complex<float>", "MORTISE_COMPLEX64", "float _Complex"},
    {DataType::kComplex128, "kComplex128", "std::complex<double>", "MORTISE_COMPLEX128", "double _Complex"},
});

OperandVariable DescribeOperand(const SingleOpTensor& tensor, const std::string& default_name, VariableNames& names) {
  if (tensor.data_type == DataType::kUndefined) return {"", tensor.data_type, ""};
  const std::optional<Shape>& dims = tensor.origin.dims;
  return {names.Take(tensor.name.empty() ? default_name : tensor.name, "_dims"), tensor.data_type,
          dims ? ToString(*dims) : "any rank", !dims || std::ranges::contains(*dims, MORTISE_UNKNOWN)};
}

std::optional<size_t> FindInputShapedLike(const SingleOpBuildParam& entry, const SingleOpShape& shape) {
  const auto found = std::ranges::find_if(entry.inputs, [&](const SingleOpTensor& input) {
    return input.data_type != DataType::kUndefined && input.origin.dims == shape.dims &&
           input.origin.ranges == shape.ranges;
  });
  return found != entry.inputs.end() ? std::optional<size_t>(found - entry.inputs.begin()) : std::nullopt;
}

// docs/single-op.md says what each type of attribute becomes.
void DescribeAttribute(const SingleOpAttribute& attr, VariableNames& names, std::vector<AttributeVariable>& result) {
  const auto add = [&](const std::string& name, MortiseAttributeType type, std::string note = "") {
    result.push_back({name, names.Take(name, "_count"), type, std::move(note)});
  };
  const bool is_list = attr.type.starts_with("list_");
  const Shape& rows = attr.row_lengths;
  if (attr.type.ends_with("float")) {
    add(attr.name, is_list ? MORTISE_ATTRIBUTE_FLOATS : MORTISE_ATTRIBUTE_FLOAT);
  } else if (attr.type.ends_with("string")) {
    add(attr.name, is_list ? MORTISE_ATTRIBUTE_STRINGS : MORTISE_ATTRIBUTE_STRING);
  } else if (attr.type != "list_list_int") {
    const char* note = attr.type == "data_type" ? "a data type, by the ABI's numbers" : "";
    add(attr.name, is_list ? MORTISE_ATTRIBUTE_INTS : MORTISE_ATTRIBUTE_INT,
        attr.type.ends_with("bool") ? "0 or 1" : note);
  } else if (std::ranges::adjacent_find(rows, std::not_equal_to()) == rows.end()) {
    add(attr.name, MORTISE_ATTRIBUTE_TENSOR, StrCat(rows.size(), " equal rows, one after another"));
  } else {
    add(attr.name, MORTISE_ATTRIBUTE_INTS, "its rows, one after another");
    add(attr.name + ".row_lengths", MORTISE_ATTRIBUTE_INTS);
  }
}

}  // namespace

const TypeSpelling& SpellingOf(DataType type) {
  const auto* const found = std::ranges::find(kSpellings, type, &TypeSpelling::type);
  if (found != kSpellings.end()) return *found;
  BadUsage("the entry has an operand of type ", type,
           "; --from writes stores for bool and for numbers of 8 bits or more");
}

Signature SignatureOf(const SingleOpBuildParam& entry) {
  Signature signature;
  VariableNames names;
  for (const SingleOpTensor& input : entry.inputs) {
    signature.inputs.push_back(DescribeOperand(input, StrCat("x", signature.inputs.size()), names));
  }
  for (const SingleOpTensor& output : entry.outputs) {
    signature.outputs.push_back(DescribeOperand(output, StrCat("y", signature.outputs.size()), names));
    signature.outputs.back().shaped_like = FindInputShapedLike(entry, output.origin);
  }
  for (const SingleOpAttribute& attr : entry.attrs) DescribeAttribute(attr, names, signature.attributes);
  return signature;
}

}  // namespace mortise::cli
