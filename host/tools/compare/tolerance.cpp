#include "tools/compare/tolerance.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace mortise::host {
namespace {

double NarrowRounding(DataType type) {
  return type == DataType::kFloat16 ? 0x1p-11 : type == DataType::kBFloat16 ? 0x1p-8 : 0;
}

double WideRounding(DataType type) {
  return type == DataType::kFloat64 || type == DataType::kComplex128 ? 0x1p-52 : 0x1p-23;
}

}  // namespace

Tolerance ChosenTolerance::For(const Tensor& wanted, double default_relative, double least_absolute) const {
  if (!IsApproximate(wanted.data_type())) return {};
  const double share = relative.value_or(default_relative);
  return {share, absolute.value_or(std::max(share * LargestMagnitude(wanted), least_absolute))};
}

double AllowedDeviation(const Tensor& wanted, Tolerance tolerance) {
  const double magnitude = LargestMagnitude(wanted);
  return tolerance.relative + (magnitude > 0 ? tolerance.absolute / magnitude : 0);
}

DataType LowestType(DataType type, const std::string& precision) {
  if (type != DataType::kFloat32) return type;
  return precision == "fp16" ? DataType::kFloat16 : precision == "bf16" ? DataType::kBFloat16 : type;
}

// Rounding errors add up like a random walk. 64 roundings at a length of 1 leave room for approximated functions, and
// for algorithms such as Winograd's. Narrow floats are summed in float32, so their own rounding hardly grows.
double RoundingTolerance(DataType computed_in, double sum_length, size_t node_count) {
  return 64 * WideRounding(computed_in) * std::sqrt(sum_length) +
         4 * NarrowRounding(computed_in) * std::sqrt(static_cast<double>(node_count));
}

// At MatMulNBits' accuracy_level 4, activations may become 8-bit blocks. Each is then off by up to 2^-8 of the largest
// in its block, and this leaves room for a largest that is several times the typical one.
double PermittedError(const Node& node) {
  constexpr int64_t kInt8Level = 4;
  const bool may_round = node.op->domain == "com.microsoft" && node.op->type == "MatMulNBits" &&
                         node.op->Int("accuracy_level", 0) == kInt8Level;
  return may_round ? 0x1p-6 : 0;
}

double SaturationTolerance(const Excerpt& excerpt, DataType computed_in) {
  const auto saturates = [&](const Node* node) { return node->Has(Trait::kSaturates); };
  if (std::ranges::none_of(excerpt.nodes, saturates)) return 0;
  // All of them have levelled off by then.
  constexpr double kLargestArgument = 8;
  double argument = 0;
  for (const Tensor& input : excerpt.inputs | std::views::values)
    argument = std::max(argument, LargestMagnitude(input));
  return (4 * WideRounding(computed_in) + NarrowRounding(computed_in)) * std::min(argument, kLargestArgument);
}

Tensor Shaken(const Tensor& tensor, double share, std::minstd_rand& random) {
  if (!tensor.type.is_plannable() || !IsApproximate(tensor.data_type())) return tensor;
  std::vector<double> numbers = DoublesOf(tensor);
  const bool is_complex = numbers.size() != tensor.size();
  std::bernoulli_distribution is_up;
  for (double& number : numbers) number *= is_up(random) ? 1 + share : 1 - share;
  return is_complex ? tensor : TensorOfNumbers(tensor.data_type(), tensor.shape(), numbers);
}

Tensor ShakenInBlocks(const Tensor& tensor, size_t block_size, std::minstd_rand& random) {
  constexpr double kSteps = 127;
  if (tensor.shape().empty() || tensor.size() == 0) return tensor;
  std::vector<double> numbers = DoublesOf(tensor);
  std::bernoulli_distribution is_up;
  for (const auto row : numbers | std::views::chunk(tensor.shape().back())) {
    for (const auto block : row | std::views::chunk(block_size)) {
      const double step =
          std::abs(std::ranges::max(block, {}, [](double number) { return std::abs(number); })) / kSteps;
      for (double& number : block) number += is_up(random) ? step : -step;
    }
  }
  return TensorOfNumbers(tensor.data_type(), tensor.shape(), numbers);
}

double MedianDistance(const Tensor& a, const Tensor& b) {
  if (a.type != b.type || !a.type.is_plannable()) return 0;
  std::vector<double> distances;
  for (const auto [x, y] : std::views::zip(DoublesOf(a), DoublesOf(b))) {
    if (std::isfinite(x - y)) distances.push_back(std::abs(x - y));
  }
  if (distances.empty()) return 0;
  const auto middle = distances.begin() + (std::ssize(distances) - 1) / 2;
  std::ranges::nth_element(distances, middle);
  return *middle;
}

}  // namespace mortise::host
