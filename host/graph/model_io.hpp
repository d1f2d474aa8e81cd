// A model's inputs and outputs as its user sees them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"

namespace mortise::host {

// Value says what the fields mean. Here each list has an entry for every dimension.
struct Port {
  std::string name;
  ValueType type;
  std::vector<std::string> dim_names;
  std::vector<DimRange> ranges;
  std::optional<Shape> origin_shape;
  std::vector<DimRange> origin_ranges;
  int32_t origin_format = MORTISE_FORMAT_ND;
  int32_t storage_format = MORTISE_FORMAT_ND;
  std::optional<Tensor> default_value;  // Of an input that a run may leave out.

  // Sets the shape from the ranges, and the origin's too unless it is stored in another way.
  void SetRanges(std::vector<DimRange> new_ranges);
  // In bytes, at the upper bounds. -1 if there is no bound.
  int64_t MaxByteSize() const;
};

Port PortOf(const Value& value);
std::vector<Port> PortsOf(const Model& model, const std::vector<ValueId>& values);
void ApplyPort(const Port& port, Value& value);

// The outputs with the shapes that the file gives them, which nothing has checked, and with no data types.
std::vector<Port> DeclaredOutputsOf(const Model& model);

// What may be fed in place of each of the model's default inputs.
std::vector<Port> DefaultInputsOf(const Model& model);
// Makes the constant of that name an input, after the others, and returns the value that it had.
Tensor TurnIntoInput(const Port& default_input, Model& model);

// GraphEngine's numbers.
enum class DynamicType { kFixed = 0, kBatch = 1, kImage = 2, kDims = 3 };

// One of the sets of input shapes that a model is compiled for.
struct Gear {
  Shape choice;  // A batch size, a height and width, or a size for each open dimension.
  std::vector<ValueType> inputs;
  std::vector<ValueType> outputs;
};

struct ModelDesc {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  DynamicType dynamic_type = DynamicType::kFixed;
  std::vector<std::string> shape_order;  // The inputs in the order that the user gave their shapes.
  std::vector<Gear> gears;
  std::vector<Port> default_inputs;  // They are not among `inputs`, but compiled as constants.
  std::vector<Port> declared_outputs;
  Metadata metadata;
};

// As in "int64[batch,128]".
std::string ToString(const Port& port);

// `key` is a name, or else a position. Throws an error that lists the ports; `role` is "input" or "output".
size_t FindPort(std::span<const Port> ports, std::string_view key, const char* role);

// Throws unless a value of this type may be given for the input. Open dimensions of `given` pass.
void CheckInput(const Port& input, const ValueType& given);

// Checks every input, and returns the position of the gear that they match, or 0 if the model has none.
size_t CheckInputs(const ModelDesc& desc, std::span<const Tensor* const> given);

// Says where two inputs give one named dimension different sizes, or is empty. Exporters reuse names loosely, so
// that is not an error by itself.
std::string DescribeConflict(std::span<const Port> inputs, std::span<const Tensor* const> given);

}  // namespace mortise::host
