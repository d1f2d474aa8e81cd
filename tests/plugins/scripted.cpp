// A store that logs every call made to it, and misbehaves as its options say:
//   fail=METHOD, code=N   that method throws, with that code
//   result=bytes|shape    its single-op results have too few bytes, or the wrong shape
//   param=half|alias      it computes in float16, or asks for a kind of alias that does not exist
//   key=TEXT              it rejects the tasks of a compiled model
//   fuse=A,B              it claims the nodes of these names as a group
// It costs more than any store that ships, so it is asked first to fold, and otherwise only if preferred.
#include <algorithm>
#include <atomic>

#include "mortise/plugin.hpp"

namespace {

using namespace mortise;

void Negate(const KernelContext& context) {
  const Span<const float> x = context.Input(0).elements<float>();
  std::transform(x.begin(), x.end(), context.Output(0).mutable_data<float>(), std::negate<>());
}

// Every member is a Neg of the one before.
Kernel PrepareGroup(const KernelSetup& setup) {
  const float sign = setup.node.Members().size() % 2 == 0 ? 1.0F : -1.0F;
  return [sign](const KernelContext& context) {
    const Span<const float> x = context.Input(0).elements<float>();
    std::transform(x.begin(), x.end(), context.Output(0).mutable_data<float>(), [&](float v) { return sign * v; });
  };
}

Status CheckFloat16(Node node) { return CheckTypes(node, {DataType::kFloat16}); }

void ClearSignBits(const KernelContext& context) {
  const Span<const uint16_t> x = context.Input(0).elements<uint16_t>();
  std::transform(x.begin(), x.end(), context.Output(0).mutable_data<uint16_t>(), [](uint16_t v) { return v & 0x7fff; });
}

void Zeros(const KernelContext& context) { std::ranges::fill(context.Output(0).mutable_elements<float>(), 0.0F); }

std::vector<Op> Ops() {
  return {Op("Neg", CheckFloat32, Negate), Op::Group("Chain", PrepareGroup), Op("Abs", CheckFloat16, ClearSignBits),
          Op("RandomUniform", CheckFloat32, Zeros).AllAttributes(),
          Op("Erf", CheckFloat32, Zeros).Accuracy([](Node /*node*/) { return Refuse("it rounds to zero"); })};
}

class ScriptedStore final : public KernelStore, public Fusion {
 public:
  ScriptedStore() : KernelStore({"scripted"}, Ops(), 1000) {}

  Status Initialize(const Options& options) override {
    options_ = options;
    Enter("Initialize");
    return Ok();
  }
  Status Finalize() override {
    Log(MORTISE_LOG_INFO, "unreleased results: ", unreleased_.load());
    Enter("Finalize");
    return Ok();
  }
  Status CreateSession(const Options& options, std::unique_ptr<StoreSession>& session) override {
    Enter("CreateSession");
    for (const auto& [key, value] : options) Log(MORTISE_LOG_INFO, "option ", key, "=", value);
    return KernelStore::CreateSession(options, session);
  }
  Status DestroySession(StoreSession& /*session*/) override {
    Enter("DestroySession");
    return Ok();
  }
  void GetAllOpsKernelInfo(std::vector<OpInfo>& infos) const override {
    Enter("GetAllOpsKernelInfo");
    KernelStore::GetAllOpsKernelInfo(infos);
  }
  Status CheckSupported(StoreSession& session, Node node) const override {
    Enter("CheckSupported");
    return KernelStore::CheckSupported(session, node);
  }
  Status CheckAccuracySupported(StoreSession& session, Node node) const override {
    Enter("CheckAccuracySupported");
    return KernelStore::CheckAccuracySupported(session, node);
  }
  Status CompileOp(StoreSession& session, const std::vector<Node>& nodes, const std::vector<Writer>& writers) override {
    Enter("CompileOp");
    return KernelStore::CompileOp(session, nodes, writers);
  }
  Status CalcOpRunningParam(StoreSession& session, Node node, const RunningParam& param) override {
    Enter("CalcOpRunningParam");
    if (Option("param") == "half") param.SetComputeType(DataType::kFloat16);
    if (Option("param") == "alias") param.output(0).alias = MORTISE_ALIAS_APPEND + 1;
    return KernelStore::CalcOpRunningParam(session, node, param);
  }
  Status GenerateTask(StoreSession& session, Node node, const Writer& writer) override {
    Enter("GenerateTask");
    writer.Write("p");
    return KernelStore::GenerateTask(session, node, writer);
  }
  Status GenSingleOpRunTask(StoreSession& session, Node node, const Writer& writer) override {
    Enter("GenSingleOpRunTask");
    writer.Write("s");
    return KernelStore::GenSingleOpRunTask(session, node, writer);
  }
  Status GenMemCopyTask(StoreSession& session, uint64_t count, const Writer& writer) override {
    Enter("GenMemCopyTask");
    writer.Write("c");
    return KernelStore::GenMemCopyTask(session, count, writer);
  }
  Status LoadTask(StoreSession& session, std::string_view bytes, const std::vector<Value>& constants,
                  Task& task) override {
    Enter("LoadTask");
    Task inner;
    ThrowIfFailed(KernelStore::LoadTask(session, bytes.substr(1), constants, inner));
    task = [this, inner = std::move(inner), kind = bytes[0]](const MortiseLaunch& launch) {
      if (kind != 'c') Enter(kind == 'p' ? "launch" : "launch_single_op");
      inner(launch);
      if (kind == 's') SpoilResult(*MutableValue(launch.outputs[0]).mutable_data<MortiseResultSummary>());
      if (kind == 'c') CountReleases(launch);
    };
    return Ok();
  }

  Status CheckCompatibility(StoreSession& /*session*/, std::string_view /*key*/) const override {
    Enter("CheckCompatibility");
    return options_.contains("key") ? Refuse("it is now ", Option("key")) : Ok();
  }

  Fusion* fusion() override { return options_.contains("fuse") ? this : nullptr; }
  Status ClaimGroups(StoreSession& /*session*/, OfferedGraph& graph) override {
    std::vector<Node> members;
    std::ranges::copy_if(graph.nodes(), std::back_inserter(members), [&](Node node) {
      return StrCat(",", Option("fuse"), ",").contains(StrCat(",", node.name(), ","));
    });
    graph.Claim("Chain", members);
    return Ok();
  }

 private:
  std::string Option(const std::string& key, const std::string& fallback = "") const {
    return options_.contains(key) ? options_.at(key) : fallback;
  }
  void Enter(const char* method) const {
    Log(MORTISE_LOG_INFO, "call ", method);
    if (Option("fail") == method) throw Error(static_cast<Code>(std::stoi(Option("code", "1"))), "as the script says");
  }
  void SpoilResult(MortiseResultSummary& summary) {
    unreleased_ += 2;
    if (Option("result") == "bytes") summary.raw_data_size -= sizeof(float);
    if (Option("result") == "shape") summary.shape_data_size = 0;
  }
  void CountReleases(const MortiseLaunch& launch) {
    Enter("launch_copy");
    unreleased_ -= std::ranges::count(Value(launch.inputs[0]).elements<uint64_t>(), 1);
  }

  Options options_;
  std::atomic<int64_t> unreleased_ = 0;
};

}  // namespace

MORTISE_PLUGIN(ScriptedStore)
