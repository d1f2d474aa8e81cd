#include "partition.hpp"

#include <algorithm>
#include <list>
#include <ranges>

#include "mortise/bytes.hpp"

namespace mortise::ort {
namespace {

std::vector<size_t> FindPositions(const std::vector<onnx::ValueInfoProto>& ours,
                                  const std::vector<Ort::ConstValueInfo>& theirs) {
  std::map<std::string, size_t> by_name;
  for (const auto [position, value] : std::views::enumerate(theirs)) by_name[value.GetName()] = position;
  std::vector<size_t> positions;
  for (const onnx::ValueInfoProto& value : ours) {
    if (!by_name.contains(value.name())) Fail("ONNX Runtime has left '", value.name(), "' out of the fused node");
    positions.push_back(by_name[value.name()]);
  }
  return positions;
}

bool Fits(Dims dims, const MortiseType& declared) {
  const auto fits = [](int64_t size, int64_t wanted) { return wanted == MORTISE_UNKNOWN || size == wanted; };
  return declared.rank == MORTISE_UNKNOWN || std::ranges::equal(dims, Dims(declared.dims, declared.rank), fits);
}

// The fast stores need to know ranks.
Part WithOnlyRanks(Part part, const std::vector<size_t>& ranks) {
  for (auto [input, rank] : std::views::zip(part.inputs, ranks)) {
    onnx::TensorShapeProto& shape = *input.mutable_type()->mutable_tensor_type()->mutable_shape();
    shape.Clear();
    for (size_t axis = 0; axis < rank; ++axis) shape.add_dim();
  }
  return part;
}

// These operators give a cache back in the shape that it came in, for as long as it has room.
bool IsCache(const Part& part, size_t output) {
  return std::ranges::any_of(part.fragment.graph.node(), [&](const onnx::NodeProto& node) {
    return (node.op_type() == "GroupQueryAttention" || node.op_type() == "TensorScatter") &&
           std::ranges::contains(node.output(), part.outputs[output].name());
  });
}

// `strings` keeps those that had to be packed.
Tensor Borrow(const TensorView& input, std::list<std::string>& strings) {
  const std::string_view bytes =
      input.type == DataType::kString ? strings.emplace_back(PackStrings(input.ReadStrings())) : input.bytes;
  return Tensor::Borrow(input.type, Shape(input.dims.begin(), input.dims.end()), bytes.data(), bytes.size());
}

// Its threads spin between its own kernels, so any of ours would have to compete with them. It does not say how many
// it has.
MortiseThreadPool ThreadsOf(Ort::KernelContext context) {
  const auto parallel_for = [](void* kernel, size_t count, MortiseLoopBody body, void* argument) {
    std::pair loop(body, argument);
    const auto run = [](void* opaque, size_t index) {
      const auto& [call, with] = *static_cast<decltype(loop)*>(opaque);
      call(with, index, index);
    };
    const Ort::Status status(
        Ort::GetApi().KernelContext_ParallelFor(static_cast<OrtKernelContext*>(kernel), run, count, 0, &loop));
    // It fails only before it starts, and nothing may be thrown through a store.
    for (size_t index = 0; !status.IsOK() && index < count; ++index) run(&loop, index);
  };
  return {sizeof(MortiseThreadPool), context.GetOrtKernelContext(), SIZE_MAX, parallel_for};
}

}  // namespace

Partition::Partition(Part part, Ort::ConstNode fused, Opener open, const Log& log)
    : OrtNodeComputeInfo{ORT_API_VERSION},
      part_(std::move(part)),
      open_(std::move(open)),
      log_(log),
      input_positions_(FindPositions(part_.inputs, fused.GetInputs())),
      output_positions_(FindPositions(part_.outputs, fused.GetOutputs())) {
  CreateState = [](OrtNodeComputeInfo* self, OrtNodeComputeContext* /*context*/, void** state) {
    *state = self;
    return Guarded([&] { static_cast<Partition*>(self)->Open(); });
  };
  Compute = [](OrtNodeComputeInfo* self, void* /*state*/, OrtKernelContext* context) {
    return Guarded([&] { static_cast<Partition*>(self)->Run(Ort::KernelContext(context)); });
  };
  ReleaseState = [](OrtNodeComputeInfo* /*self*/, void* /*state*/) {};
}

void Partition::Open() {
  try {
    if (!session_) session_ = open_(part_);
  } catch (const std::exception& error) {
    // The error that ONNX Runtime raises has only a number.
    log_.Write(MORTISE_LOG_ERROR, "host", error.what());
    throw;
  }
}

void Partition::Run(Ort::KernelContext context) {
  std::vector<TensorView> given;
  std::vector<Tensor> inputs;
  std::list<std::string> strings;
  given.reserve(input_positions_.size());
  inputs.reserve(input_positions_.size());
  for (const size_t position : input_positions_)
    inputs.push_back(Borrow(given.emplace_back(context.GetInput(position)), strings));

  const MortiseThreadPool threads = ThreadsOf(context);
  const auto allocate = [&](size_t output, DataType type, Dims dims, size_t /*byte_size*/) {
    return OfferOutput(OutputOf(context, output_positions_[output], type, dims), output, given);
  };
  std::vector<Tensor> outputs = OutputsInPlace(context, given);
  SessionFor(given).Run(inputs, outputs, {.threads = &threads, .allocate_output = std::ref(allocate)});
  for (const auto [result, position] : std::views::zip(outputs, output_positions_))
    CopyResult(result, OutputOf(context, position, result.type(), result.dims()));
}

// ONNX Runtime holds only the model's own inputs to their declarations. Those of other values are often stale, in a
// model whose batch size was opened after its export, or in a Loop whose values grow.
const Session& Partition::SessionFor(const std::vector<TensorView>& inputs) {
  const auto fits = [&](size_t i) { return Fits(inputs[i].dims, *session_->input(i).type); };
  if (std::ranges::all_of(std::views::iota(size_t{0}, inputs.size()), fits)) return *session_;
  const auto ranks = inputs | std::views::transform([](const TensorView& input) { return input.dims.size(); }) |
                     std::ranges::to<std::vector>();
  const std::scoped_lock lock(mutex_);
  if (!open_sessions_.contains(ranks)) open_sessions_.emplace(ranks, open_(WithOnlyRanks(part_, ranks)));
  return open_sessions_.at(ranks);
}

// An update in place must be known before the run is planned, but ONNX Runtime shows an output's memory only to a
// caller that knows its shape. So a cache that is shared is learnt from the first run, which copies.
std::vector<Tensor> Partition::OutputsInPlace(Ort::KernelContext context, const std::vector<TensorView>& inputs) {
  std::vector<Tensor> outputs(output_positions_.size());
  const std::scoped_lock lock(mutex_);
  std::erase_if(shared_caches_, [&](const auto& entry) {
    const auto& [output, buffer] = entry;
    const auto input = std::ranges::find_if(inputs, [&](const TensorView& each) {
      return each.bytes.data() == buffer.address && std::ranges::equal(each.dims, buffer.shape);
    });
    if (input == inputs.end()) return true;
    const TensorView target(Ort::ConstValue(context.GetOutput(output_positions_[output], buffer.shape)));
    outputs[output] = Tensor::Borrow(target.type, buffer.shape, target.bytes.data(), target.bytes.size());
    return target.bytes.data() != buffer.address;
  });
  return outputs;
}

void* Partition::OfferOutput(Ort::UnownedValue target, size_t output, const std::vector<TensorView>& inputs) {
  const TensorView view{Ort::ConstValue(target)};
  const auto overlapped = std::ranges::find_if(inputs, [&](const TensorView& input) {
    return std::less()(input.bytes.begin(), view.bytes.end()) && std::less()(view.bytes.begin(), input.bytes.end());
  });
  if (overlapped == inputs.end()) return target.GetTensorMutableRawData();
  if (overlapped->bytes.data() == view.bytes.data() && std::ranges::equal(overlapped->dims, view.dims) &&
      IsCache(part_, output)) {
    const std::scoped_lock lock(mutex_);
    shared_caches_[output] = {target.GetTensorMutableRawData(), Shape(view.dims.begin(), view.dims.end())};
  }
  return nullptr;
}

}  // namespace mortise::ort
