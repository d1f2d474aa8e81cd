// A call of an Ascend operator, as an entry of a single-op file describes it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/ge_names.hpp"
#include "graph/graph.hpp"

namespace mortise::host {

// Ends the name of a tensor in its origin layout.
inline constexpr std::string_view kOriginSuffix = ":origin";

// A shape is absent if even its rank is unknown. Each has a range for every dimension, the known ones too.
struct SingleOpTensorDesc {
  std::string name;           // As written, or numbered within its `dynamic_input` group. May be empty.
  std::string dynamic_input;  // The group.
  DataType data_type = DataType::kUndefined;
  int32_t format = kFormatReserved;
  std::optional<Shape> shape;
  std::vector<DimRange> ranges;
  int32_t origin_format = kFormatReserved;
  std::optional<Shape> origin_shape;
  std::vector<DimRange> origin_ranges;
  std::optional<Tensor> constant;
  bool states_origin_shape = false;  // If not, the origin shape is a copy of the stored one.

  // An optional input that is left out, and keeps its position.
  bool is_absent() const { return data_type == DataType::kUndefined; }
  ValueType type() const { return {data_type, shape}; }
};

// The value is in the one list that suits the type, and a scalar is a list of one.
struct SingleOpAttr {
  std::string name;
  AttrType type = AttrType::kInt;
  std::vector<int64_t> ints;  // Also bools, the rows of a list_list_int, and a data_type by GraphEngine's number.
  std::vector<float> floats;
  std::vector<std::string> strings;
  std::vector<int64_t> row_lengths;  // Of a list_list_int.
  bool is_default = false;           // The file leaves it out, and the prototype supplies it.

  bool operator==(const SingleOpAttr&) const = default;
};

// One entry of a file.
struct SingleOpBuildParam {
  size_t index = 0;  // Among the entries that are built, which leaves out `compile_flag` markers.
  std::string op;
  std::string name;  // Of the compiled file. May be empty.
  int32_t compile_flag = 0;
  std::vector<SingleOpTensorDesc> inputs;
  std::vector<SingleOpTensorDesc> outputs;
  std::vector<SingleOpAttr> attrs;

  const SingleOpAttr* FindAttr(std::string_view attr_name) const;
};

// Checks the entry against the operator's prototype, if it has one. In the result every operand that is present has a
// name of its own, and the attributes that were left out have their defaults. Completing twice changes nothing.
SingleOpBuildParam CompleteSingleOp(SingleOpBuildParam entry);

// In the ABI's terms.
std::vector<Attribute> NodeAttributes(const std::vector<SingleOpAttr>& attrs);

// What atc would call the compiled entry, without the suffix. Throws rather than name a file in another directory.
std::string FileStem(const SingleOpBuildParam& entry);

// As in "entry 0 (Add)".
std::string Describe(const SingleOpBuildParam& entry);

// The value as JSON would have it: "true", "[1,2]".
std::string ValueToString(const SingleOpAttr& attr);

}  // namespace mortise::host
