#include "ops/work.hpp"

#include <algorithm>

#include "ops/op_def.hpp"

namespace mortise::host {
namespace {

Dims DimsOf(const Model& model, const TypeMap& types, const std::vector<ValueId>& operands, size_t index) {
  if (index >= operands.size() || operands[index] == kAbsent) return {};
  const std::optional<Shape>& shape = TypeOf(model, types, operands[index]).shape;
  return shape ? Dims(*shape) : Dims();
}

double CountOf(Dims dims) {
  double count = 1;
  for (const int64_t dim : dims) count *= dim < 0 ? 1 : static_cast<double>(dim);
  return count;
}

WorkPerElement WorkOf(const Model& model, const Node& node, const TypeMap& types) {
  const OpDef* def = node.op->def;
  return def != nullptr && def->work_rule != nullptr ? def->work_rule({model, node, types}) : WorkPerElement();
}

}  // namespace

double OperandSizes::Input(size_t index) const { return CountOf(DimsOf(model_, types_, node_.inputs, index)); }

double OperandSizes::Output() const { return std::max(CountOf(DimsOf(model_, types_, node_.outputs, 0)), 1.0); }

double OperandSizes::Dim(size_t input, int64_t axis) const {
  const Dims dims = DimsOf(model_, types_, node_.inputs, input);
  const auto position = static_cast<size_t>(axis < 0 ? axis + std::ssize(dims) : axis);
  return position < dims.size() ? CountOf({&dims[position], 1}) : 1;
}

double SumLength(const Model& model, const Node& node, const TypeMap& types) {
  double of_members = 0;
  for (const Node& member : node.members) of_members += SumLength(model, member, types);
  const WorkPerElement work = WorkOf(model, node, types);
  return std::max({of_members, work.products, work.terms, work.row_terms, 1.0});
}

double EstimateFlops(const Model& model, const Node& node, const TypeMap& types) {
  if (node.is_view() || node.reads_only_shapes() || node.is_control_flow()) return 0;
  if (node.is_group()) {
    double total = 0;
    for (const Node& member : node.members) total += EstimateFlops(model, member, types);
    return total;
  }
  const WorkPerElement work = WorkOf(model, node, types);
  return CountOf(DimsOf(model, types, node.outputs, 0)) * std::max({2 * work.products, work.terms, 1.0});
}

}  // namespace mortise::host
