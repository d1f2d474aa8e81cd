// One dump file, in GraphEngine's format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/tensor.hpp"

namespace mortise::host {

// Dump files number the data types in a way of their own. 0 stands for those that one side lacks.
int32_t ToDumpType(DataType type);
DataType FromDumpType(int32_t number);

struct DumpTensor {
  int32_t data_type = 0;  // By the numbers of dump files.
  int32_t format = MORTISE_FORMAT_ND;
  Shape shape;
  std::optional<Shape> origin_shape;
  std::string_view bytes;
  int32_t sub_format = 0;                // Of FRACTAL_Z, the number of groups.
  std::optional<ValueType> true_type;    // Of what is written as uint8. It has no data type if the operand is absent.
  std::optional<int32_t> origin_format;  // Only an output can have one.

  // Only of an output: the user's node that made it.
  struct Maker {
    std::string name;
    uint32_t output = 0;
  };
  std::optional<Maker> maker;

  // Undefined for a type that Mortise lacks.
  ValueType type() const { return true_type.value_or(ValueType{FromDumpType(data_type), shape}); }
  // Other writers, and release 1.0, leave an operand out with type 0.
  bool is_absent() const { return bytes.empty() && (true_type ? !true_type->is_known() : data_type == 0); }
};

// It borrows its tensors' bytes.
struct DumpFile {
  std::string op_name;
  uint64_t microseconds = 0;
  std::vector<DumpTensor> inputs;
  std::vector<DumpTensor> outputs;
};

DumpFile ParseDump(std::string_view file);

// What comes before the bytes of the inputs, and then of the outputs.
std::string FormatDumpHeader(const DumpFile& dump);

// A name as it stands in a path: letters, digits, '-' and '_', cut to a length that file systems take.
std::string DumpName(std::string_view name);

}  // namespace mortise::host
