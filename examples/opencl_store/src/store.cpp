// The store: its table of operators, and the device ability.
#include "accelerator.hpp"
#include "concat.hpp"
#include "mortise/plugin.hpp"
#include "queue.hpp"
#include "work.hpp"

namespace opencl_store {
namespace {

using namespace mortise;

constexpr int32_t kGlobalMemory = 1;

struct Session final : StoreSession {
  using StoreSession::StoreSession;

  Accelerator* accelerator = nullptr;
};

Accelerator& AcceleratorOf(StoreSession& session) { return *static_cast<Session&>(session).accelerator; }

using Describe = std::function<Work(Node)>;

// Nothing while a shape is unknown.
std::optional<Work> WorkFor(Node node, const Describe& describe) {
  for (size_t i = 0; i <= node.input_count(); ++i) {
    const Value operand = i < node.input_count() ? node.Input(i) : node.Output(0);
    if (!operand) continue;
    if (!operand.has_static_shape()) return std::nullopt;
    ToInt(operand.size(), "an operand's number of elements");
  }
  return describe(node);
}

// A node with lengths has only their capacities, so it is described again with the operands of the launch.
Work WorkAtLaunch(const KernelContext& context, const Describe& describe) {
  std::vector<const MortiseValue*> inputs(context.input_count());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = context.Input(i) ? &context.Input(i).abi() : nullptr;
  const MortiseValue* output = &context.Output(0).abi();
  MortiseNode node = context.node().abi();
  node.inputs = inputs.data();
  node.outputs = &output;
  node.output_count = 1;
  return describe(Node(&node));
}

bool HasLengths(Node node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.Input(i) && node.Input(i).has_lengths()) return true;
  }
  return false;
}

// One function both judges a node and prepares it, so the store never accepts what it cannot run. If the shapes
// come later, so does the refusal, and the host then moves the node to the next store.
Op Row(const char* op_type, int since, const Describe& describe) {
  const auto check = [describe](Node node) {
    Status status = CheckFloat32(node);
    if (status.ok()) WorkFor(node, describe);
    return status;
  };
  const auto prepare = [describe](const KernelSetup& setup) -> Kernel {
    AcceleratorOf(setup.session).Program();  // Compiles now rather than in the first run.
    const auto launch = [](const Work& work, const KernelContext& context) {
      context.stream<Queue>().Launch(work, context.Output(0).size(), context);
    };
    const Work work = WorkFor(setup.node, describe).value();
    if (!HasLengths(setup.node)) return [=](const KernelContext& context) { launch(work, context); };
    return [=](const KernelContext& context) { launch(WorkAtLaunch(context, describe), context); };
  };
  // This is all it takes for the host to upload weights once, and to copy only what crosses to another store.
  const auto plan = [](StoreSession& /*session*/, Node /*node*/, const RunningParam& param) {
    param.UseMemory(kGlobalMemory);
  };
  // What is within the kernels' limits at the capacity is within them at every length.
  return Op(op_type, check, Op::Prepare(prepare)).Versions(since).Plan(plan).AnyLengths().NeverFold();
}

template <class Variant>
Op Row(const char* op_type, int since, Work (*describe)(Variant, Node), Variant variant) {
  return Row(op_type, since, [=](Node node) { return describe(variant, node); });
}

Op ConcatRow() {
  const auto plan = [](StoreSession& /*session*/, Node node, const RunningParam& param) {
    param.UseMemory(kGlobalMemory);
    PlanConcat(node, param);
  };
  return Op("Concat", CheckFloat32, Concat).Versions(4).Attributes({"axis"}).Plan(plan).AnyLengths().NeverFold();
}

std::vector<Op> Ops() {
  return {
      Row("Abs", 6, UnaryWork, kAbs),
      Row("Add", 7, BinaryWork, kAdd),
      Row("AveragePool", 1, PoolWork, kMean)
          .Attributes({"auto_pad", "ceil_mode", "count_include_pad", "dilations", "kernel_shape", "pads", "strides"}),
      Row("Clip", 6, ClipWork).Attributes({"max", "min"}),
      ConcatRow(),
      Row("Conv", 1, ConvWork).Attributes({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}),
      Row("Div", 7, BinaryWork, kDiv),
      Row("Erf", 9, UnaryWork, kErf),
      Row("Exp", 6, UnaryWork, kExp),
      Row("Gemm", 7, ProductWork).Attributes({"alpha", "beta", "transA", "transB"}),
      Row("GlobalAveragePool", 1, PoolWork, kMean),
      Row("GlobalMaxPool", 1, PoolWork, kMax),
      Row("HardSigmoid", 6, UnaryWork, kHardSigmoid).Attributes({"alpha", "beta"}),
      Row("HardSwish", 14, UnaryWork, kHardSwish),
      Row("LeakyRelu", 6, UnaryWork, kLeakyRelu).Attributes({"alpha"}),
      Row("Log", 6, UnaryWork, kLog),
      Row("MatMul", 1, ProductWork),
      // storage_order concerns only the indices, which are refused for their type.
      Row("MaxPool", 1, PoolWork, kMax)
          .Attributes({"auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads", "storage_order", "strides"}),
      Row("Mul", 7, BinaryWork, kMul),
      Row("Neg", 6, UnaryWork, kNeg),
      Row("PRelu", 7, BinaryWork, kPRelu),
      Row("Relu", 6, UnaryWork, kRelu),
      Row("Sigmoid", 6, UnaryWork, kSigmoid),
      Row("Sqrt", 6, UnaryWork, kSqrt),
      Row("Sub", 7, BinaryWork, kSub),
      Row("Tanh", 6, UnaryWork, kTanh),
  };
}

class OpenClStore final : public KernelStore, public Device {
 public:
  OpenClStore() : KernelStore({"opencl"}, Ops()) {}

  Status Initialize(const Options& options) override {
    ThrowIfFailed(KernelStore::Initialize(options));
    accelerators_ = Accelerator::FindAll();
    return accelerators_.empty() ? Status(Code::kNoDevice, "no OpenCL platform offers a device") : Ok();
  }
  Status Finalize() override {
    accelerators_.clear();
    return Ok();
  }
  Status CreateSession(const Options& options, std::unique_ptr<StoreSession>& result) override {
    auto session = std::make_unique<Session>(options);
    session->accelerator = accelerators_[session->device_id()].get();
    result = std::move(session);
    return Ok();
  }
  Status GenSingleOpRunTask(StoreSession& /*session*/, Node /*node*/, const Writer& /*writer*/) override {
    return Refuse("its kernels need a stream and device memory, so they run only in a plan");
  }

  std::vector<std::string> ListDevices() override {
    std::vector<std::string> names;
    names.reserve(accelerators_.size());
    for (const auto& accelerator : accelerators_) names.push_back(accelerator->Name());
    return names;
  }
  std::vector<MemorySpace> ListMemorySpaces() override {
    MemorySpace global{"global"};
    global.shared_by_sessions = true;  // All sessions on a device have one OpenCL context.
    return {global};
  }
  void* Allocate(StoreSession& session, int32_t /*memory_space*/, size_t size) override {
    return Create("clCreateBuffer", clCreateBuffer, AcceleratorOf(session).Context(), CL_MEM_READ_WRITE, size, nullptr);
  }
  void Deallocate(StoreSession& /*session*/, int32_t /*memory_space*/, void* handle) noexcept override {
    clReleaseMemObject(static_cast<cl_mem>(handle));
  }
  std::unique_ptr<Stream> CreateStream(StoreSession& session) override {
    return std::make_unique<Queue>(*this, AcceleratorOf(session));
  }

 private:
  std::vector<std::unique_ptr<Accelerator>> accelerators_;
};

}  // namespace
}  // namespace opencl_store

MORTISE_PLUGIN(opencl_store::OpenClStore)
