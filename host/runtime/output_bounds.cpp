#include "runtime/output_bounds.hpp"

#include <algorithm>

#include "runtime/bounds_walk.hpp"

namespace mortise::host {
namespace {

// Makes the port's ranges the smallest that hold all these shapes, if every one is known.
void Enclose(const std::vector<ValueType>& types, Port& port) {
  ValueType common = types[0];
  for (const ValueType& type : types) common = CommonType(common, type);
  if (!common.shape) {
    if (port.type.shape && std::ranges::all_of(types, &ValueType::has_static_shape)) port = {port.name, common};
    return;
  }
  std::vector<DimRange> ranges(common.shape->size());
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    const auto size = [&](const ValueType& type) { return (*type.shape)[axis]; };
    const auto [low, high] = std::ranges::minmax(types, {}, size);
    if (size(low) != MORTISE_UNKNOWN) ranges[axis] = {size(low), size(high)};
  }
  port.SetRanges(std::move(ranges));
}

bool Encloses(DimRange outer, DimRange inner) {
  if (inner.low < outer.low) return false;
  return outer.high == MORTISE_UNKNOWN || (inner.high != MORTISE_UNKNOWN && inner.high <= outer.high);
}

// A single-op file declares ranges for its outputs, but no run keeps to them. So one stays only if it is proved.
void Bound(Port& output, std::vector<DimRange> proved) {
  const bool is_declared_right = output.type.shape && std::ranges::equal(output.ranges, proved, Encloses);
  if (is_declared_right && (output.MaxByteSize() >= 0 || output.ranges == proved)) return;
  output.SetRanges(std::move(proved));
  if (is_declared_right || output.origin_format == output.storage_format || !output.origin_shape) return;
  // The origin was declared to match the stored shape, so it cannot be relied on either.
  std::ranges::fill(*output.origin_shape, MORTISE_UNKNOWN);
  std::ranges::fill(output.origin_ranges, DimRange());
}

// Whether it has a range for a dimension that its type leaves open.
bool HasRanges(const Port& port) {
  for (size_t axis = 0; axis < port.ranges.size(); ++axis) {
    if ((*port.type.shape)[axis] == MORTISE_UNKNOWN && port.ranges[axis] != DimRange()) return true;
  }
  return false;
}

void BoundByRanges(const CompiledModel& compiled, ModelDesc& desc) {
  const auto is_fixed = [](const Port& port) { return port.type.has_static_shape(); };
  const auto has_bounds = [&](const Port& port) { return is_fixed(port) || HasRanges(port); };
  if (std::ranges::all_of(desc.outputs, is_fixed)) return;
  // Most models with open shapes are given no ranges, and start sooner without the proof.
  if (std::ranges::none_of(desc.inputs, has_bounds) && std::ranges::none_of(desc.outputs, HasRanges)) return;
  const auto proved = bounds::OutputRanges(compiled, desc.inputs);
  for (size_t i = 0; i < desc.outputs.size(); ++i) {
    if (proved[i] && !is_fixed(desc.outputs[i])) Bound(desc.outputs[i], *proved[i]);
  }
}

}  // namespace

void DescribeOutputs(std::span<const CompiledModel* const> variants, ModelDesc& desc) {
  desc.outputs = PortsOf(variants[0]->model, variants[0]->model.graph.outputs);
  if (desc.gears.empty()) return BoundByRanges(*variants[0], desc);

  for (size_t gear = 0; gear < variants.size(); ++gear) {
    const Model& model = variants[gear]->model;
    for (const ValueId id : model.graph.outputs) desc.gears[gear].outputs.push_back(model[id].type);
  }
  for (const auto& [ports, side] : {std::pair(&desc.inputs, &Gear::inputs), std::pair(&desc.outputs, &Gear::outputs)}) {
    for (size_t i = 0; i < ports->size(); ++i) {
      std::vector<ValueType> types;
      types.reserve(desc.gears.size());
      for (const Gear& gear : desc.gears) types.push_back((gear.*side)[i]);
      Enclose(types, (*ports)[i]);
    }
  }
}

}  // namespace mortise::host
