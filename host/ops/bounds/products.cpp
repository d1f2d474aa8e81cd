// Matrix products. Their batch dimensions broadcast, which ONNX's rules cannot do for sizes that are only bounded.
#include <map>
#include <ranges>

#include "ops/bounds/rules.hpp"

namespace mortise::host::bounds {
namespace {

Sizes BatchOf(const Sizes& dims) { return {dims.begin(), dims.end() - std::min<ptrdiff_t>(std::ssize(dims), 2)}; }

void Multiply(Call& call, size_t right) {
  const Sizes& a = call.Dims(0);
  const Sizes& b = call.Dims(right);
  Sizes dims = call.symbols.Broadcast(BatchOf(a), BatchOf(b));
  if (a.size() > 1) dims.push_back(a[a.size() - 2]);
  if (b.size() > 1) dims.push_back(b.back());
  call.outputs[0].shape = std::move(dims);
}

}  // namespace

void MatMul(Call& call) { Multiply(call, 1); }

void QLinearMatMul(Call& call) { Multiply(call, 3); }

void Gemm(Call& call) {
  const Operator& op = *call.node.op;
  Sizes dims = call.Dims(0);
  const Sizes& b = call.Dims(1);
  if (dims.empty() || b.size() != 2) return;
  if (op.Int("transA", 0) != 0 && dims.size() > 1) dims[dims.size() - 2] = dims.back();
  dims.back() = b[op.Int("transB", 0) != 0 ? 0 : 1];
  call.outputs[0].shape = std::move(dims);
}

void Einsum(Call& call) {
  std::string equation(call.node.op->String("equation"));
  std::erase(equation, ' ');
  // One dot stands for the ellipsis, so that it is a label like the letters, but for any number of axes.
  for (size_t at = equation.find("..."); at != std::string::npos; at = equation.find("...", at)) equation.erase(at, 2);
  const size_t arrow = equation.find("->");
  const std::string terms = equation.substr(0, arrow);

  std::map<char, Sizes> axes_of;
  size_t input = 0;
  for (const auto term : std::views::split(terms, ',')) {
    const Sizes& dims = call.Dims(input++);
    const auto letters = std::ssize(term) - std::ranges::count(term, '.');
    if (letters > std::ssize(dims) || std::ranges::count(term, '.') > 1) return;
    auto next = dims.begin();
    for (const char label : term) {
      const auto first = std::exchange(next, next + (label == '.' ? std::ssize(dims) - letters : 1));
      axes_of[label] = call.symbols.Broadcast(axes_of[label], Sizes(first, next));
    }
  }
  // With no arrow, the result has the ellipsis and then the letters that occur once, in the order of the alphabet.
  std::string result = arrow != std::string::npos ? equation.substr(arrow + 2) : "";
  for (const char label : axes_of | std::views::keys) {
    if (arrow == std::string::npos && (label == '.' || std::ranges::count(terms, label) == 1)) result += label;
  }
  Sizes& dims = call.outputs[0].shape.emplace();
  for (const char label : result) dims.append_range(axes_of[label]);
}

}  // namespace mortise::host::bounds
