#pragma once

#include <span>
#include <vector>

#include "runtime/destination.hpp"
#include "runtime/executable.hpp"

namespace mortise::host {

// One run's way through a graph and its subgraphs.
class GraphRun {
 public:
  GraphRun(Executable& executable, RunState& state, RunControl control, std::span<Destination> destinations,
           Selection* selection = nullptr)
      : executable_(executable),
        model_(executable.model()),
        state_(state),
        control_(control),
        destinations_(destinations),
        selection_(selection) {}

  // The graph's inputs must be in their slots. Its outputs are left in theirs.
  // False if stores have given back nodes. The whole run must then stop, and TakeRefusals says why.
  [[nodiscard]] bool Run(const Graph& graph);
  LateRefusals TakeRefusals() { return std::move(refusals_); }
  // Lets go of a subgraph's outputs once they have been read, so that their buffers can serve the next iteration.
  void ReleaseOutputs(const Graph& subgraph);

  // The value wherever it is, for passing it on. Nothing is copied.
  RunValue Read(ValueId id) const { return model_[id].constant ? RunValue{*model_[id].constant} : state_.slots()[id]; }
  // A constant's is empty.
  const RunValue& Slot(ValueId id) const { return state_.slots()[id]; }
  // The value in ND format and host memory. It is fetched or flattened if this is the first time that someone asks.
  const Tensor& ReadOnHost(ValueId id);
  const TensorList& ReadAsList(ValueId id);

  // These give it the kind that the model has for the value: it may become an optional, or stop being one.
  void Write(ValueId id, RunValue value);
  void Write(ValueId id, const Tensor& tensor);
  // For an input of the model, whose data may be in any storage.
  void WriteInput(ValueId id, const Tensor& tensor);

  // For probes that are due outside a planned segment.
  void Show(std::span<const Probe* const> probes);
  const Model& model() const { return model_; }
  const RunControl& control() const { return control_; }
  const StoreSet& stores() const { return executable_.stores(); }

 private:
  [[nodiscard]] bool RunHostNode(const Graph& graph, size_t position);
  OrRefusals<std::shared_ptr<const Plan>> PlanFor(PlanCache::Key key, Selection* selection = nullptr);
  void RunSteps(const std::shared_ptr<const Plan>& plan);
  Replica BufferFor(const Binding& binding, int64_t length);
  Buffer BufferForOutput(const Binding& binding, size_t size, int64_t length);
  void RunSingleOp(const Node& node, const SingleOp& single_op);
  void AdoptKind(ValueId id);

  Executable& executable_;
  const Model& model_;
  RunState& state_;
  RunControl control_;
  std::span<Destination> destinations_;
  Selection* selection_;  // Null if every node runs.
  FreeList<Launcher>::Loan launcher_;
  LateRefusals refusals_;
};

}  // namespace mortise::host
