#include "runtime/control_flow.hpp"

#include <algorithm>
#include <limits>

#include "base/guarded.hpp"
#include "compiler/infer.hpp"
#include "graph/slices.hpp"

namespace mortise::host {
namespace {

using Tensors = std::vector<Tensor>;
using RunValues = std::vector<RunValue>;

template <class T>
T ScalarOf(const Tensor& tensor, DataType wanted, const char* role) {
  if (!tensor.type.is_plannable() || tensor.data_type() != wanted || tensor.size() != 1) {
    Reject("its ", role, " is ", ToString(tensor.type), "; wanted one ", wanted);
  }
  return tensor.elements<T>()[0];
}

bool IsTrue(const Tensor& condition) { return ScalarOf<uint8_t>(condition, DataType::kBool, "condition") != 0; }

// The types that a body's values would have in a first iteration, for when there is none to go by.
TypeMap FirstIteration(const GraphRun& run, const Graph& body, TypeMap types) {
  for (const Node& node : body.nodes) {
    // A node that never runs may not suit these shapes, and that is no error.
    const auto infer = [&] { InferNode(run.model(), run.stores(), node, types, [](ValueId) { return nullptr; }); };
    if (!node.is_control_flow()) ReleaseStatus(Guarded(infer));
  }
  return types;
}

// A loop that never ran has no slices to take a shape from. It then comes from `first` or from the model's inference,
// or else from the declaration, and open dimensions become 0.
Tensor StackIterations(const Tensors& slices, const Model& model, ValueId output, const TypeMap& first = {},
                       const ScanLayout* scan = nullptr, size_t index = 0) {
  ValueType type = slices.empty() ? TypeOf(model, first, output) : slices[0].type;
  const ValueType& declared = model[output].declared;
  if (!type.shape || (!type.has_static_shape() && declared.has_static_shape()))
    type.shape = declared.shape.value_or(Shape());
  std::ranges::replace(*type.shape, MORTISE_UNKNOWN, 0);
  return Stack(slices, type, scan != nullptr ? scan->OutputAxis(index, type.shape->size() + 1) : 0);
}

// What one iteration hands to the next, and what all of them have given to be stacked.
struct Iterations {
  RunValues carried;
  std::vector<Tensors> scanned;

  void WriteCarried(GraphRun& run, std::span<const ValueId> inputs) {
    for (size_t i = 0; i < carried.size(); ++i) run.Write(inputs[i], std::move(carried[i]));
  }

  // The scanned outputs come first, so that one which is also carried keeps the copy that is fetched for them.
  void Collect(GraphRun& run, const Graph& body, size_t first_output) {
    const std::span<const ValueId> outputs = std::span(body.outputs).subspan(first_output);
    for (size_t i = 0; i < scanned.size(); ++i) scanned[i].push_back(run.ReadOnHost(outputs[carried.size() + i]));
    for (size_t i = 0; i < carried.size(); ++i) carried[i] = run.Read(outputs[i]);
    run.ReleaseOutputs(body);
  }
};

void WriteOutputs(GraphRun& run, const Node& node, RunValues results) {
  for (size_t i = 0; i < node.outputs.size(); ++i) run.Write(node.outputs[i], std::move(results[i]));
}

bool RunIf(GraphRun& run, const Node& node) {
  const Graph& branch = node.subgraphs[IsTrue(run.ReadOnHost(node.inputs[0])) ? 0 : 1];
  if (!run.Run(branch)) return false;
  for (size_t i = 0; i < node.outputs.size(); ++i) run.Write(node.outputs[i], run.Read(branch.outputs[i]));
  run.ReleaseOutputs(branch);
  return true;
}

bool RunLoop(GraphRun& run, const Node& node) {
  const Graph& body = node.subgraphs[0];
  const auto is_given = [&](size_t input) { return input < node.inputs.size() && node.inputs[input] != kAbsent; };
  const int64_t limit = is_given(0) ? ScalarOf<int64_t>(run.ReadOnHost(node.inputs[0]), DataType::kInt64, "trip count")
                                    : std::numeric_limits<int64_t>::max();
  bool condition = !is_given(1) || IsTrue(run.ReadOnHost(node.inputs[1]));
  const auto as_input = [&](size_t input, Tensor scalar) {
    scalar.type.shape = run.model()[body.inputs[input]].type.shape;
    return scalar;
  };

  Iterations state;
  for (size_t i = 2; i < node.inputs.size(); ++i) state.carried.push_back(run.Read(node.inputs[i]));
  state.scanned.resize(body.outputs.size() - 1 - state.carried.size());
  const Tensor goes_on = as_input(1, Tensor::Scalar(DataType::kBool, true));
  for (int64_t iteration = 0; iteration < limit && condition; ++iteration) {
    run.Write(body.inputs[0], as_input(0, Tensor::Scalar(DataType::kInt64, iteration)));
    run.Write(body.inputs[1], goes_on);
    state.WriteCarried(run, std::span(body.inputs).subspan(2));
    if (!run.Run(body)) return false;
    // With only a trip count it is a plain `for`, whatever the body says.
    condition = (is_given(0) && !is_given(1)) || IsTrue(run.ReadOnHost(body.outputs[0]));
    state.Collect(run, body, /*first_output=*/1);
  }

  RunValues results = std::move(state.carried);
  TypeMap first;
  if (!state.scanned.empty() && state.scanned[0].empty()) {
    for (size_t i = 0; i < results.size(); ++i) first[body.inputs[2 + i]] = results[i].tensor.type;
    first = FirstIteration(run, body, std::move(first));
  }
  for (const Tensors& slices : state.scanned)
    results.push_back({StackIterations(slices, run.model(), body.outputs[1 + results.size()], first)});
  WriteOutputs(run, node, std::move(results));
  return true;
}

bool IsReversed(Span<const int64_t> directions, size_t index) {
  return index < directions.size() && directions[index] != 0;
}

// `inputs` have no batch axis. Only their first `length` slices are scanned, if that is given.
// Returns the final states and then the stacked outputs, or nothing if the run must stop.
std::optional<RunValues> ScanOnce(GraphRun& run, const Node& node, RunValues states, const Tensors& inputs,
                                  std::optional<size_t> length) {
  const Graph& body = node.subgraphs[0];
  const ScanLayout scan(node);
  std::vector<Tensors> sources;
  size_t full_length = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Tensors& slices = sources.emplace_back(Unstack(inputs[i], scan.InputAxis(i, inputs[i].shape().size())));
    if (i == 0) full_length = slices.size();
    if (slices.size() != full_length || length.value_or(0) > full_length) {
      Reject("scan input ", i, " has ", slices.size(), " slices; wanted ", std::max(full_length, length.value_or(0)));
    }
    slices.resize(length.value_or(full_length));
    if (IsReversed(node.op->Ints(scan.is_batched ? "directions" : "scan_input_directions"), i))
      std::ranges::reverse(slices);
  }

  Iterations state{std::move(states), std::vector<Tensors>(body.outputs.size() - scan.state_count)};
  for (size_t step = 0; step < sources[0].size(); ++step) {
    state.WriteCarried(run, body.inputs);
    for (size_t i = 0; i < sources.size(); ++i) run.Write(body.inputs[scan.state_count + i], sources[i][step]);
    if (!run.Run(body)) return std::nullopt;
    state.Collect(run, body, /*first_output=*/0);
  }

  RunValues results = std::move(state.carried);
  TypeMap first;
  if (sources[0].empty()) {
    for (size_t i = 0; i < results.size(); ++i) first[body.inputs[i]] = results[i].tensor.type;
    for (size_t i = 0; i < inputs.size(); ++i) {
      Shape& shape = *(first[body.inputs[scan.state_count + i]] = inputs[i].type).shape;
      shape.erase(shape.begin() + scan.InputAxis(i, shape.size()));
    }
    first = FirstIteration(run, body, std::move(first));
  }
  for (size_t i = 0; i < state.scanned.size(); ++i) {
    Tensors& slices = state.scanned[i];
    if (IsReversed(node.op->Ints("scan_output_directions"), i)) std::ranges::reverse(slices);
    if (!slices.empty()) slices.resize(full_length, ZerosLike(slices[0]));
    results.push_back({StackIterations(slices, run.model(), body.outputs[scan.state_count + i], first, &scan, i)});
  }
  return results;
}

bool RunScan(GraphRun& run, const Node& node) {
  const size_t state_count = ScanLayout(node).state_count;
  RunValues states;
  Tensors inputs;
  for (const ValueId id : node.inputs)
    states.size() < state_count ? states.push_back(run.Read(id)) : inputs.push_back(run.ReadOnHost(id));
  std::optional<RunValues> results = ScanOnce(run, node, std::move(states), inputs, std::nullopt);
  if (!results) return false;
  WriteOutputs(run, node, *std::move(results));
  return true;
}

bool RunBatchedScan(GraphRun& run, const Node& node) {
  const size_t state_count = ScanLayout(node).state_count;
  std::vector<Tensors> items;
  items.reserve(node.inputs.size());
  for (const ValueId id : node.inputs) items.push_back(id == kAbsent ? Tensors() : Unstack(run.ReadOnHost(id), 0));
  const size_t batch = items[1].size();
  std::vector<Tensors> results(node.outputs.size());
  for (size_t item = 0; item < batch; ++item) {
    RunValues states;
    Tensors inputs;
    std::optional<size_t> length;
    for (size_t i = 0; i < items.size(); ++i) {
      if (node.inputs[i] == kAbsent) continue;
      if (items[i].size() != batch) Reject("input ", i, " has a batch of ", items[i].size(), "; wanted ", batch);
      if (i == 0) length = static_cast<size_t>(ScalarOf<int64_t>(items[0][item], DataType::kInt64, "sequence length"));
      if (i > 0) i <= state_count ? states.push_back({items[i][item]}) : inputs.push_back(items[i][item]);
    }
    std::optional<RunValues> outputs = ScanOnce(run, node, std::move(states), inputs, length);
    if (!outputs) return false;
    // A value is fetched from a slot, so each item's result passes through that of the output.
    WriteOutputs(run, node, *std::move(outputs));
    for (size_t i = 0; i < results.size(); ++i) {
      if (node.outputs[i] != kAbsent) results[i].push_back(run.ReadOnHost(node.outputs[i]));
    }
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (node.outputs[i] != kAbsent)
      run.Write(node.outputs[i], StackIterations(results[i], run.model(), node.subgraphs[0].outputs[i]));
  }
  return true;
}

}  // namespace

bool RunControlFlow(GraphRun& run, const Node& node) {
  const HostOp op = node.op->traits.host_op;
  if (op == HostOp::kIf) return RunIf(run, node);
  if (op == HostOp::kLoop) return RunLoop(run, node);
  return ScanLayout(node).is_batched ? RunBatchedScan(run, node) : RunScan(run, node);
}

}  // namespace mortise::host
