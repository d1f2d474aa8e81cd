// npu: a store for a simulated accelerator that compiles whole subgraphs ahead of time. It has no table of kernels,
// so it implements OpsKernelInfoStore itself.
#include "mortise/plugin.hpp"
#include "partition.hpp"
#include "program.hpp"
#include "stream.hpp"

namespace npu {
namespace {

using namespace mortise;

bool IsTransData(Node node) { return node.Is(MORTISE_TRANS_DATA, MORTISE_DOMAIN); }

Status CheckTransData(Node node) {
  const int64_t from = node.IntAttr("src_format");
  const int64_t to = node.IntAttr("dst_format");
  if (std::min(from, to) != MORTISE_FORMAT_ND || std::max(from, to) != kTiledFormat) {
    return Refuse("it converts only between ND and its own tiles, not from format ", from, " to ", to);
  }
  return CheckTypes(node, {DataType::kFloat32, DataType::kFloat16, DataType::kInt8, DataType::kUint8});
}

class NpuStore final : public OpsKernelInfoStore, public Fusion, public Device {
 public:
  // The driver simulates the model npu1. Its compiler needs no device, and also knows a later model.
  NpuStore()
      : OpsKernelInfoStore({.name = "npu",
                            .compatibility_key = "1",
                            .needs_static_shapes = true,
                            .targets = {{"npu1"}, {"npu2", "2"}}}) {}

  Status Initialize(const Options& options) override {
    for (const auto& [key, value] : options) {
      if (key != MORTISE_OPTION_DEVICE_ID) return {Code::kInvalidArgument, StrCat("it has no option '", key, "'")};
    }
    device_count_ = CountDevices();
    return Ok();
  }
  Status Finalize() override { return Ok(); }

  // Layers are listed, though never taken alone, so that `explain` can say why one was left out.
  void GetAllOpsKernelInfo(std::vector<OpInfo>& infos) const override {
    for (const char* op_type : {"Add", "Conv", "MatMul", "Relu"}) infos.push_back({"", op_type});
    infos.push_back({MORTISE_DOMAIN, MORTISE_TRANS_DATA});
    infos.push_back({MORTISE_DOMAIN, "Subgraph"});
  }

  Status CheckSupported(StoreSession& /*session*/, Node node) const override {
    if (IsTransData(node)) return CheckTransData(node);
    ThrowIfFailed(CheckLayer(node));
    return Refuse("it takes only whole subgraphs with constant weights, never a single node");
  }

  Status CheckAccuracySupported(StoreSession& /*session*/, Node node) const override {
    return LowersFloat32(node) ? Refuse("it would compute float32 in float16; --precision fp16 allows that") : Ok();
  }

  Status ClaimGroups(StoreSession& session, OfferedGraph& graph) override {
    // The host skips CheckAccuracySupported for any lower precision, but leave to use bfloat16 is none for float16.
    ClaimSubgraphs(graph, session.lowest_precision() != DataType::kBFloat16);
    return Ok();
  }

  Status CompileOp(StoreSession& /*session*/, const std::vector<Node>& nodes,
                   const std::vector<Writer>& writers) override {
    for (size_t i = 0; i < nodes.size(); ++i) writers[i].Write(CompileSubgraph(nodes[i], writers[i]).Save());
    return Ok();
  }

  Status CalcOpRunningParam(StoreSession& /*session*/, Node node, const RunningParam& param) override {
    param.UseMemory(kDeviceMemory);
    if (!IsTransData(node)) {
      for (size_t i = 0; i < node.input_count(); ++i) param.input(i).format = kTiledFormat;
      for (size_t i = 0; i < node.output_count(); ++i) param.output(i).format = kTiledFormat;
      param.SetWorkspace(Program::Load(node.compiled()).workspace_size);
      if (LowersFloat32(node)) param.SetComputeType(DataType::kFloat16);
    }
    for (size_t i = 0; i < node.output_count(); ++i) {
      if (param.output(i).format == kTiledFormat) param.output(i).byte_size = ExtentsOf(node.Output(i)).tiled_bytes();
    }
    return Ok();
  }

  Status GenerateTask(StoreSession& /*session*/, Node node, const Writer& writer) override {
    writer.Write(IsTransData(node) ? CompileTransData(node).Save() : node.compiled());
    return Ok();
  }

  Status LoadTask(StoreSession& /*session*/, std::string_view bytes, const std::vector<Value>& constants,
                  Task& task) override {
    std::vector<Region> filters;
    filters.reserve(constants.size());
    for (const Value constant : constants) filters.push_back(RegionOf(&constant.abi()));
    task = [program = Program::Load(bytes), filters = std::move(filters)](const MortiseLaunch& launch) {
      static_cast<NpuStream*>(static_cast<Stream*>(launch.context->stream))->Launch(program, launch, filters);
    };
    return Ok();
  }

  std::vector<std::string> ListDevices() override {
    std::vector<std::string> names;
    while (names.size() < device_count_) names.push_back(StrCat("simulated NPU ", names.size()));
    return names;
  }
  std::vector<MemorySpace> ListMemorySpaces() override { return {{.name = "hbm", .alignment = 512}}; }
  void* Allocate(StoreSession& session, int32_t /*memory_space*/, size_t size) override {
    return AllocateBuffer(session.device_id(), size);
  }
  void Deallocate(StoreSession& /*session*/, int32_t /*memory_space*/, void* handle) noexcept override {
    FreeBuffer(static_cast<Buffer*>(handle));
  }
  std::unique_ptr<Stream> CreateStream(StoreSession& session) override {
    return std::make_unique<NpuStream>(*this, session.device_id());
  }

 private:
  size_t device_count_ = 0;
};

}  // namespace
}  // namespace npu

MORTISE_PLUGIN(npu::NpuStore)
