// A store written against GraphEngine's thirteen methods, whose NonZero of a vector runs through the SDK's two helpers.
#include "mortise/plugin.hpp"
#include "mortise/single_op_tasks.hpp"

namespace {

using namespace mortise;

void NonZero(const KernelContext& context) {
  std::vector<int64_t> positions;
  const Span<const float> x = context.Input(0).elements<float>();
  for (size_t i = 0; i < x.size(); ++i) {
    if (x[i] != 0) positions.push_back(static_cast<int64_t>(i));
  }
  context.SetOutput(0, Shape{1, std::ssize(positions)}, AsBytes<const int64_t>(positions));
}

class PortedStore final : public OpsKernelInfoStore {
 public:
  PortedStore() : OpsKernelInfoStore({"ported"}) {}

  Status Initialize(const Options& /*options*/) override { return Ok(); }
  Status Finalize() override { return Ok(); }
  void GetAllOpsKernelInfo(std::vector<OpInfo>& infos) const override { infos.push_back({"", "NonZero"}); }
  Status CheckSupported(StoreSession& /*session*/, Node node) const override {
    return node.Input(0).type() == DataType::kFloat32 && node.Input(0).rank() == 1 ? Ok()
                                                                                   : Refuse("wanted a float32 vector");
  }
  Status CalcOpRunningParam(StoreSession& /*session*/, Node /*node*/, const RunningParam& /*param*/) override {
    return Refuse("it runs only as a single op");
  }
  Status GenerateTask(StoreSession& /*session*/, Node /*node*/, const Writer& /*writer*/) override {
    return Refuse("it runs only as a single op");
  }
  Status GenSingleOpRunTask(StoreSession& /*session*/, Node node, const Writer& writer) override {
    ByteWriter task;
    SaveNode(node, task);
    writer.Write(task.bytes());
    return Ok();
  }
  // The copy task needs no bytes.
  Status GenMemCopyTask(StoreSession& /*session*/, uint64_t /*count*/, const Writer& /*writer*/) override {
    return Ok();
  }
  Status LoadTask(StoreSession& /*session*/, std::string_view bytes, const std::vector<Value>& /*constants*/,
                  Task& task) override {
    ByteReader reader(bytes);
    task = bytes.empty() ? MemCopyTask(services())
                         : SingleOpTask(services(), std::make_shared<SavedNode>(reader), NonZero);
    return Ok();
  }
};

}  // namespace

MORTISE_PLUGIN(PortedStore)
