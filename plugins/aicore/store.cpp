// aicore: the fast store.
#include <algorithm>
#include <cstdlib>

#include "conv/weights.hpp"
#include "fusion.hpp"
#include "layout.hpp"
#include "mortise/plugin.hpp"
#include "ops/ops.hpp"
#include "simd/isa.hpp"

namespace mortise::aicore {
namespace {

constexpr int kCost = 10;
// An operator's later versions may mean more than the kernels implement.
constexpr int kNewestOpset = 29;
// Raise it whenever task bytes or packed weights change their meaning.
constexpr int kTaskFormat = 2;

struct Entry {
  const char* type;
  int since;  // Earlier versions mean something else. 0 for a group.
  Factory* make;
  std::initializer_list<std::string> attributes{};
  Check* check = nullptr;
  Compile* compile = nullptr;
};

class Session final : public StoreSession {
 public:
  Session(const Options& options, bool winograd)
      : StoreSession(options), settings{static_cast<uint32_t>(thread_count()), winograd, ChooseEncoding()} {}

  const Settings settings;

 private:
  Encoding ChooseEncoding() const {
    const bool lowers = lowest_precision() == DataType::kBFloat16 && IsAvailable(Encoding::kBFloat16);
    return lowers ? Encoding::kBFloat16 : Encoding::kFloat32;
  }
};

bool HasOnlyEmptyOutputs(Node node) {
  for (size_t i = 0; i < node.output_count(); ++i) {
    if (node.Output(i) && node.Output(i).size() > 0) return false;
  }
  return true;
}

Status CheckNode(Node node, Check* check) {
  // The second input of ReduceMean lists its axes.
  const bool lists_axes = node.Is("ReduceMean") && node.Input(0).type() == DataType::kFloat32;
  const bool converts = node.Is("Cast") || node.Is("DequantizeLinear") || node.Is("DynamicQuantizeLinear") ||
                        node.Is("QuantizeLinear") || node.Is("MatMulInteger");
  if (Status status = lists_axes || converts ? Ok() : CheckFloat32(node); !status.ok()) return status;
  return check != nullptr ? check(node) : Ok();
}

void PlanNode(Factory* make, Settings settings, Node node, const RunningParam& param) {
  if (HasOnlyEmptyOutputs(node)) {
    // The node computes nothing, so its inputs need no conversion, and its empty output is valid in any format.
    for (size_t i = 0; i < node.input_count(); ++i) {
      if (node.Input(i)) param.input(i).unread = 1;
    }
    param.output(0).format = static_cast<int32_t>(node.IntAttr("dst_format", kNd));
    return;
  }
  // A saved model may be planned by another session than the one that packed its weights.
  if (!node.compiled().empty()) settings.encoding = ByteReader(node.compiled()).Get<Encoding>();
  // A loaded task cannot see the weights, so this is decided here and saved with it.
  if (make == MakeConv && settings.winograd && !WeightsAllowWinograd(Chain(node).head)) settings.winograd = 0;
  param.Write(AsBytes(Span(&settings, 1)));
  make(node, settings)->Plan(param);
}

Kernel LoadNode(Factory* make, const KernelSetup& setup) {
  if (HasOnlyEmptyOutputs(setup.node)) return [](const KernelContext& /*context*/) {};
  const std::shared_ptr<Operation> operation = make(setup.node, ByteReader(setup.node.planned()).Get<Settings>());
  operation->Load(setup.constants);
  if (Kernel small = operation->AsSmallKernel()) return small;
  return [operation](const KernelContext& context) { operation->Run(context); };
}

Op ToOp(const Entry& entry) {
  const Op::Prepare load = [make = entry.make](const KernelSetup& setup) { return LoadNode(make, setup); };
  const Op::Check check = [check = entry.check](Node node) { return CheckNode(node, check); };
  Op op =
      entry.since == 0 ? Op::Group(entry.type, load) : Op(entry.type, check, load).Versions(entry.since, kNewestOpset);
  if (entry.make == MakeTransData) op.Domain(MORTISE_DOMAIN);
  op.NeverFold().Attributes(entry.attributes);
  op.Plan([make = entry.make](StoreSession& session, Node node, const RunningParam& param) {
    PlanNode(make, static_cast<Session&>(session).settings, node, param);
  });
  // Every row has this hook, since it also keeps a row out of single-op runs, which know only ND.
  op.Compile([compile = entry.compile](StoreSession& session, Node node, const Writer& writer) {
    if (compile == nullptr) return;
    const Settings& settings = static_cast<Session&>(session).settings;
    writer.Write(AsBytes(Span(&settings.encoding, 1)));
    compile(node, settings, writer);
  });
  return op;
}

std::vector<Op> Ops() {
  // clang-format off
  const Entry entries[] = {
      {"Abs", 6, MakeUnary},
      {"Add", 7, MakeBinary},
      {"AveragePool", 1, MakePool,
       {"auto_pad", "ceil_mode", "count_include_pad", "dilations", "kernel_shape", "pads", "strides"}, CheckPool},
      {"BatchNormalization", 7, MakeBatchNorm,
       {"epsilon", "momentum", "spatial", "training_mode"}, CheckBatchNorm, CompileBatchNorm},
      // saturate and round_mode concern only float8.
      {"Cast", 6, MakeCast, {"round_mode", "saturate", "to"}, CheckCast},
      {"Clip", 6, MakeUnary, {"max", "min"}, CheckUnary},
      {"Concat", 4, MakeConcat, {"axis"}},
      {"Conv", 1, MakeConv,
       {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}, CheckConv, CompileConv},
      {"DequantizeLinear", 10, MakeQuantizeOrDequantize, {"axis", "block_size", "output_dtype"}, CheckQuantizeOrDequantize},
      {"Div", 7, MakeBinary},
      {"DynamicQuantizeLinear", 11, MakeDynamicQuantize, {}, CheckDynamicQuantize},
      {"Erf", 9, MakeUnary},
      {"Gelu", 20, MakeUnary, {"approximate"}, CheckUnary},
      {"Gemm", 7, MakeGemm, {"alpha", "beta", "transA", "transB"}, CheckGemm, CompileGemm},
      {"GlobalAveragePool", 1, MakeMean},
      {"HardSigmoid", 6, MakeUnary, {"alpha", "beta"}},
      {"HardSwish", 14, MakeUnary},
      {"LayerNormalization", 17, MakeLayerNorm, {"axis", "epsilon", "stash_type"}, CheckLayerNorm},
      {"LeakyRelu", 6, MakeUnary, {"alpha"}},
      {"MatMul", 1, MakeGemm, {}, nullptr, CompileGemm},
      {"MatMulInteger", 10, MakeIntegerGemm, {}, CheckIntegerGemm, CompileIntegerGemm},
      // storage_order concerns only the indices, which are refused for their type.
      {"MaxPool", 1, MakePool,
       {"auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads", "storage_order", "strides"}, CheckPool},
      {"Mul", 7, MakeBinary},
      {"Neg", 6, MakeUnary},
      {"Pow", 7, MakeUnary, {}, CheckUnary},
      // saturate concerns only float8.
      {"QuantizeLinear", 10, MakeQuantizeOrDequantize,
       {"axis", "block_size", "output_dtype", "precision", "saturate"}, CheckQuantizeOrDequantize},
      {"ReduceMean", 1, MakeMean, {"axes", "keepdims", "noop_with_empty_axes"}, CheckMean},
      {"Relu", 6, MakeUnary},
      {"Sigmoid", 6, MakeUnary},
      {"Softmax", 1, MakeSoftmax, {"axis"}},
      {"Sqrt", 6, MakeUnary},
      {"Sub", 7, MakeBinary},
      {"Tanh", 6, MakeUnary},
      {"Transpose", 1, MakeTranspose, {"perm"}},

      {MORTISE_TRANS_DATA, 1, MakeTransData, {"dst_format", "src_format"}, CheckTransData},
      {kAttention, 0, MakeAttention},
      {kFusedBatchNorm, 0, MakeBatchNorm, {}, nullptr, CompileBatchNorm},
      {kFusedBinary, 0, MakeBinary},
      {kFusedConv, 0, MakeConv, {}, nullptr, CompileConv},
      {kFusedGemm, 0, MakeGemm, {}, nullptr, CompileGemm},
      {kFusedIntegerGemm, 0, MakeIntegerGemm, {}, nullptr, CompileIntegerGemm},
      {kSeparableConv, 0, MakeSeparableConv, {}, nullptr, CompileConv},
  };
  // clang-format on
  std::vector<Op> ops;
  for (const Entry& entry : entries) ops.push_back(ToOp(entry));
  return ops;
}

// Not an option, since all the stores in a process share the one choice.
Status ApplyInstructionSetLimit() {
  const char* name = std::getenv("MORTISE_AICORE_MAX_ISA");  // NOLINT(concurrency-mt-unsafe)
  if (name == nullptr || *name == '\0' || LimitInstructionSet(name)) return Ok();
  return {Code::kInvalidArgument, StrCat("MORTISE_AICORE_MAX_ISA is '", name, "'; wanted avx512, avx2 or sse2")};
}

class AiCoreStore final : public KernelStore, public Fusion {
 public:
  AiCoreStore() : KernelStore({.name = "aicore", .version = MORTISE_VERSION, .prefers_float32 = true}, Ops(), kCost) {}

  Status Initialize(const Options& options) override {
    for (const auto& [key, value] : options) {
      if (key != "winograd") return {Code::kInvalidArgument, StrCat("it has no option '", key, "', only 'winograd'")};
      if (value != "on" && value != "off") {
        return {Code::kInvalidArgument, StrCat("winograd is '", value, "'; wanted 'on' or 'off'")};
      }
      winograd_ = value == "on";
    }
    static const Status limited = ApplyInstructionSetLimit();
    if (!limited.ok()) return limited;
    const std::string kernels = StrCat("kernels for ", DescribeInstructionSet());
    mutable_description().compatibility_key = StrCat(kTaskFormat, ", ", kernels, winograd_ ? "" : ", winograd=off");
    Log(MORTISE_LOG_DEBUG, kernels);
    GetAllOpsKernelInfo(infos_);
    return Ok();
  }

  Status CreateSession(const Options& options, std::unique_ptr<StoreSession>& session) override {
    session = std::make_unique<Session>(options, winograd_);
    return Ok();
  }

  Status ClaimGroups(StoreSession& session, OfferedGraph& graph) override {
    // A node is asked about once for each of its inputs' makers, and the check looks at all its inputs.
    std::vector<std::optional<bool>> answers(graph.nodes().size());
    ClaimFusions(graph, [&](Node node) {
      std::optional<bool>& answer = answers[graph.PositionOf(node)];
      if (!answer) answer = Lists(node) && CheckSupported(session, node).ok();
      return *answer;
    });
    return Ok();
  }

 private:
  bool Lists(Node node) const {
    return std::ranges::any_of(infos_, [&](const OpInfo& info) {
      return node.Is(info.op_type, info.domain) && node.version() >= info.min_version &&
             node.version() <= info.max_version;
    });
  }

  bool winograd_ = true;
  std::vector<OpInfo> infos_;
};

}  // namespace
}  // namespace mortise::aicore

MORTISE_PLUGIN(mortise::aicore::AiCoreStore)
