// A plan: what to launch for a segment of a graph at one set of shapes, or at any of a range of lengths.
// Plain data, and immutable once made.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/observer.hpp"
#include "graph/graph.hpp"
#include "mortise/abi.h"
#include "planner/lengths.hpp"
#include "planner/run_value.hpp"

namespace mortise::host {

class SingleOp;
struct NodeTask;

// What the plan assumes of a value that it reads from outside the segment.
struct Guard {
  Guard(ValueId id, const RunValue& held);

  bool Holds(const RunValue& held, int64_t length) const;

  ValueId value;
  ValueType type;
  bool is_on_host;
  std::vector<std::pair<Storage, size_t>> replicas;  // With their sizes.
  std::optional<std::string> bytes;                  // If they decide a shape.
  const Varying* varying = nullptr;                  // What holds at the run's length, in place of those.
};

// A buffer that is not in an arena, since it exists before the segment or outlives it.
struct Binding {
  enum class Kind {
    kHostCopy,   // That of the run's `value`.
    kReplica,    // The `index`th of the run's `value`.
    kAllocated,  // New in each run.
    kOutput,     // The same, unless the caller or a state has memory of `type` for the model's `index`th output.
    kComputed,   // Integers that follow from the run's length, at word `index` of its scratch memory.
    kFixed,      // A constant.
  };

  Kind kind;
  ValueId value = kAbsent;
  size_t index = 0;
  Storage storage;
  size_t size = 0;  // 0 for strings and sequences, whose size is known only in the run.
  size_t alignment = 0;
  ValueType type;
  Buffer fixed;
  const Varying* varying = nullptr;  // If `size` is only a capacity, or for kComputed.
  std::optional<size_t> overwrites;  // For kOutput: an input's binding, whose buffer serves if it is large enough.
  bool only_appends = false;         // The input is then still good afterwards.
};

struct Operand {
  enum class Source {
    kFixed,  // The value is complete: a constant, or one that is absent or not read.
    kArena,  // Its handle is that of arenas[index].
    kBound,  // Its handle is that of bindings[index].
  };

  MortiseValue value{};
  Source source = Source::kFixed;
  int32_t index = 0;
  const Varying* varying = nullptr;  // If its dims and byte size come at launch.
};

struct Step {
  enum class Kind { kLaunch, kCopy, kWait, kProbe };

  Kind kind;
  StoreId store;
  const Node* node;  // That errors name.
  MortiseTask task{};
  // In Plan::operands: the inputs, the outputs, and then the workspace, which may be absent.
  size_t first_operand = 0;
  size_t input_count = 0;
  size_t output_count = 0;
  bool is_conversion = false;        // A TransData that was inserted for the node.
  const TypeMap* types = nullptr;    // Of the node, for its own launch.
  const NodeTask* params = nullptr;  // What the store asked for, for a launch.
};

struct Arena {
  Space space;
  size_t size = 0;
  size_t alignment = 0;
};

// A value that the run has after the segment. It may be one from outside that has gained a copy.
struct Export {
  struct Copy {
    size_t binding;
    Storage storage;
    size_t byte_size;
  };

  ValueId value;
  ValueType type;
  const Node* maker;
  std::vector<Copy> copies;     // The original comes first.
  std::optional<Tensor> known;  // Instead, if planning worked it out.
  const Varying* varying = nullptr;
};

struct Plan {
  // Whether it serves a run that has these values.
  bool Suits(std::span<const RunValue> slots) const;

  size_t end = 0;  // The position of the first node after the segment.
  std::vector<Guard> guards;
  std::shared_ptr<const Lengths> lengths;        // Null if it is for one set of shapes.
  std::vector<std::pair<ValueId, Wish>> wishes;  // What it assumes of the model's outputs that it makes.
  size_t computed_words = 0;
  std::vector<ValueId> dying;  // Values from outside that nothing after the segment reads.

  // Set if the segment is one node whose output shapes are known only when it has run. It then has no steps.
  std::shared_ptr<const SingleOp> single_op;
  // Values that decide a shape of the first node, and that the host cannot read where they are. If there are any, the
  // segment is empty: the run fetches them, and asks for a plan again.
  std::vector<ValueId> fetches;

  std::vector<Step> steps;
  std::vector<Operand> operands;
  std::vector<int64_t> dims;  // Those of the operands.
  std::vector<Arena> arenas;
  std::vector<Binding> bindings;
  std::vector<Export> exports;
  // One of each for every kProbe step, in their order.
  std::vector<ShapedProbe> probes;
  std::vector<std::shared_ptr<PlanObserver>> observers;
  std::vector<ValueId> constants_read;
  std::vector<size_t> launch_counts;  // By store.
  // These keep alive the constants, tasks and shapes that the steps point to.
  std::vector<Buffer> constants;
  std::vector<std::shared_ptr<const void>> owners;
};

}  // namespace mortise::host
