// One input of a generated node. Recipe, in ops/op_def.hpp, gives the notation.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/tensor.hpp"

namespace mortise::host {

// What random floats are like. The last three apply to a node's first input alone.
enum class Numbers : size_t {
  kSixteenths,  // Below 8. They are exact in every float type, and so are their sums in float32.
  kAllDigits,   // They show a store that rounds its operands.
  kSparse,
  kLarge,
  kSpecial,  // With NaN and infinity.
  kNanRow,   // The first position on the first axis is all NaN.
};

struct InputSpec {
  // `size_of` gives the value of a letter.
  static InputSpec Parse(std::string_view text, DataType tried, const std::function<int64_t(char)>& size_of);

  bool is_absent() const { return type == DataType::kUndefined; }
  // The power of two by which its floats are scaled.
  double scale() const;
  // Equal seeds give equal tensors.
  Tensor Make(uint32_t seed) const;

  DataType type = DataType::kUndefined;
  Shape shape;
  bool is_constant = false;
  std::optional<std::vector<double>> listed;
  std::string marks;  // Any of + * !
  int64_t bound = 0;  // After <.
  int64_t terms = 0;  // After /.
  Numbers numbers = Numbers::kSixteenths;
};

// As in "constant float32[3,7]".
std::string ToString(const InputSpec& spec);

// A product of numbers and letters, such as "4*H".
int64_t EvaluateSize(std::string_view product, const std::function<int64_t(char)>& size_of);

}  // namespace mortise::host
