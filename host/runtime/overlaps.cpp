#include "runtime/overlaps.hpp"

#include <algorithm>

namespace mortise::host {

void OverlapFinder::Add(const StoreSet& stores, const Tensor& tensor, bool is_output, size_t position) {
  if (!tensor.data || tensor.byte_size == 0) return;
  const Space space = tensor.data.storage().space;
  const auto begin = reinterpret_cast<uintptr_t>(tensor.data.get());
  // Any other handle names a whole buffer.
  const bool is_address = space == Space() || stores[space.store].store().memory_space(space.id).host_addressable;
  extents_.push_back({is_address ? Memory() : Memory(&stores, space), begin,
                      begin + (is_address ? tensor.byte_size : 1), is_output, position});
}

void OverlapFinder::Mark(const Executable& executable, std::span<const Tensor* const> inputs,
                         std::span<Destination> outputs) {
  extents_.clear();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (const PlacedTensor* foreign = outputs[i].copied_to) {
      Add(*foreign->stores, foreign->tensor, true, i);
    } else if (outputs[i].state == nullptr) {
      Add(executable.stores(), *outputs[i].tensor, true, i);
    }
  }
  if (extents_.empty()) return;
  for (size_t i = 0; i < inputs.size(); ++i) Add(executable.stores(), *inputs[i], false, i);
  std::ranges::sort(extents_);

  const Model& model = executable.model();
  const auto name_of = [&](const Extent& output) { return model[model.graph.outputs[output.position]].name; };
  for (auto first = extents_.begin(); first != extents_.end();) {
    // A run of extents, each of which starts before some earlier one ends.
    auto last = first + 1;
    for (uintptr_t end = first->end; last != extents_.end() && last->memory == first->memory && last->begin < end;
         ++last)
      end = std::max(end, last->end);
    const std::span<const Extent> linked(std::exchange(first, last), last);
    const Extent* previous = nullptr;
    for (const Extent& extent : linked) {
      if (!extent.is_output || linked.size() == 1) continue;
      if (previous != nullptr && previous->end > extent.begin)
        Reject("the tensors given for outputs '", name_of(*previous), "' and '", name_of(extent), "' overlap");
      previous = &extent;
      outputs[extent.position].overlaps_input = true;
    }
    if (linked.size() != 2 || linked[0].is_output || !linked[1].is_output || linked[0].begin != linked[1].begin)
      continue;
    Destination& output = outputs[linked[1].position];
    if (inputs[linked[0].position]->type == output.tensor->type)
      output.wish.overwrites = model.graph.inputs[linked[0].position];
  }
}

}  // namespace mortise::host
