// Turns shaped nodes into steps, and inserts TransData, copies and waits where formats or memory spaces differ.
#pragma once

#include <map>
#include <memory>
#include <memory_resource>
#include <span>
#include <unordered_map>
#include <vector>

#include "planner/propagate.hpp"
#include "planner/schedule.hpp"

namespace mortise::host {

// What layout keeps from one plan to the next.
struct LayoutCache {
  struct Conversion {
    StoreId store;
    ValueType type;
    AbiStorage from;
    int32_t to_format;
    uint32_t length_flags;
    std::shared_ptr<const NodeTask> task;
  };

  std::unordered_map<ValueId, Recent<Conversion, kMaxShapesPerNode>> conversions;
  std::map<std::pair<ValueId, Storage>, Block> constants;  // Converted and uploaded once.
};

class Layout {
 public:
  Layout(CompiledModel& compiled, LayoutCache& cache, std::span<const RunValue> slots, Plan& plan);

  // After a refusal it goes on as if the work had been done, in order to find the others. The plan is then of no use.
  LateRefusals& refusals() { return refusals_; }

  // These are in layout.cpp.
  void AddNode(const Node& node, const std::shared_ptr<ShapedNode>& shaped);
  // For a node whose one output is a few integers that follow from the length. The host computes them in each run.
  void AddComputed(const Node& node, const std::shared_ptr<ShapedNode>& shaped, const Varying& varying);
  void AddProbe(const Probe& probe, const Node& after);
  // For a value whose maker is not planned.
  void AddPlaceholder(ValueId id, const ValueType& type, const Node& maker);
  Schedule Finish();

  // These are in layout_exports.cpp, and come after the last node. They leave a value to the rest of the run.
  // With all the copies of it that there are.
  void ExportAsItIs(ValueId id);
  // As its slot's wish says, and where possible in the caller's own tensor.
  void ExportOutput(ValueId id, const Node& maker, size_t position, bool keeps_other_copies);
  // After all other exports. Lets an output have an input's buffer, if its task allows and nothing else needs that.
  void ExportInPlace(ValueId id, ValueId input, bool must_only_append);
  // For a value from outside the segment, which gains a copy that the host can read. `type` must outlive the plan.
  void Fetch(ValueId id, const ValueType& type);
  bool HasNewCopies(ValueId id);

 private:
  // One of the copies of a value that exist.
  struct Instance {
    BlockId block;
    Format format;
    size_t byte_size;
  };
  struct Tracked {
    const ValueType* type = nullptr;
    const Node* maker = nullptr;
    const Tensor* known = nullptr;
    boost::container::small_vector<Instance, 1> instances;  // The first is as it was made.
    size_t imported_count = 0;                              // How many of them came from outside the segment.
    Tracked* original = nullptr;                            // If it is only another name for that value.
  };

  Tracked& At(ValueId id);
  void Track(ValueId id, const ValueType& type);
  void Import(ValueId id, Tracked& value);
  Storage StorageOf(const Instance& instance) const {
    return {schedule_.blocks[instance.block].space, instance.format};
  }
  AbiStorage StorageSeenBy(StoreId store, const Instance& instance) const;
  // Null if the store gives the node back.
  std::shared_ptr<const NodeTask> TaskFor(const Node& node, ShapedNode& shaped);
  std::vector<Instance> Launch(const Node& node, StoreId store, const std::shared_ptr<const NodeTask>& task,
                               const std::vector<std::optional<Instance>>& inputs, bool is_conversion);
  void NoteWishesToBeInside(const NodeTask& task, const std::vector<Use>& uses);
  // A step that only converts or copies a constant is run at once, into a buffer that the plan keeps.
  void Emit(ScheduledStep scheduled, bool may_run_now);
  void RunNow(const ScheduledStep& scheduled);
  void WaitUnless(StoreId store);

  // These are in layout_transfers.cpp. `user` is the node that needs the value. Without a space, any will do.
  Instance Provide(ValueId id, Format format, std::optional<Space> space, const Node& user);
  Instance Convert(ValueId id, Format format, const Node& user);
  // Null, with a refusal, if no store has it. One of the formats is ND, and `chooser` is why the other was chosen.
  std::shared_ptr<LayoutCache::Conversion> FindConversion(ValueId id, const Instance& from, Format to,
                                                          const Node& chooser);
  std::shared_ptr<LayoutCache::Conversion> ConversionOn(StoreId store, ValueId id, const Instance& from, Format to,
                                                        const Node& chooser);
  Instance Move(ValueId id, const Instance& from, Space to, const Node& user);
  Instance Copy(ValueId id, const Instance& from, Space to, const Node& user);
  bool IsReachable(const Instance& instance, Space space) const;

  uint32_t LengthFlagsOf(ValueId id) const;

  Instance ProvideExactlyIn(Space space, ValueId id, const Node& user);
  Export::Copy Bind(const Instance& instance, const ValueType& type);

  CompiledModel& compiled_;
  const StoreSet& stores_;
  LayoutCache& cache_;
  std::span<const RunValue> slots_;
  Plan& plan_;
  Schedule schedule_;
  LateRefusals refusals_;
  std::pmr::monotonic_buffer_resource scratch_;
  std::pmr::unordered_map<ValueId, Tracked> values_{&scratch_};
  std::unordered_map<ValueId, BlockId> output_blocks_;  // Of the outputs that may be made in place.
  StoreId busy_store_ = kHostStore;                     // The one whose stream has work that nobody has waited for.
};

}  // namespace mortise::host
