// A device store of Neg that dies on demand. Its option `trigger` names a file; if that holds "METHOD FAULT", the next
// call of METHOD removes it and meets that fault. With `cpu`, it has no device.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

#include "mortise/plugin.hpp"

namespace {

using namespace mortise;

std::string trigger;

void Enter(std::string_view method) {
  std::string wanted;
  std::string fault;
  std::ifstream(trigger) >> wanted >> fault;
  if (wanted != method || unlink(trigger.c_str()) != 0) return;
  if (fault == "exit") _exit(7);
  if (fault == "hang") pause();
  if (fault == "pause") {
    // As Ctrl-Z does, to the host too. The sleeps see to it that the host is waiting both before and after.
    usleep(100'000);
    kill(0, SIGSTOP);
    usleep(100'000);
    return;
  }
  if (fault == "error") Fail("the script says no");
  // A sanitizer would turn the signal into an exit.
  std::signal(SIGSEGV, SIG_DFL);
  std::raise(fault == "segfault" ? SIGSEGV : fault == "abort" ? SIGABRT : SIGKILL);
}

Kernel PrepareNegations(const KernelSetup& setup) {
  const float sign = setup.node.Members().empty() || setup.node.Members().size() % 2 == 1 ? -1 : 1;
  return [sign, name = std::string(setup.node.name()),
          on_release = std::shared_ptr<void>(nullptr, [](void*) { Enter("release"); })](const KernelContext& context) {
    Enter("launch");
    Enter("launch_" + name);
    const Span<const float> x = context.Input(0).elements<float>();
    std::ranges::transform(x, context.Output(0).mutable_data<float>(), [&](float element) { return sign * element; });
  };
}

class FragileStream final : public Stream {
 public:
  ~FragileStream() override { Enter("DestroyStream"); }
  Status Copy(const MortiseValue& from, const MortiseValue& to) override {
    Enter("Copy");
    std::memcpy(static_cast<char*>(to.handle) + to.offset, static_cast<char*>(from.handle) + from.offset, to.byte_size);
    return Ok();
  }
  Status Wait(uint64_t& /*failed_launch*/) override { return Enter("Wait"), Ok(); }
};

// It costs more than any store that ships, so that it is asked to fold.
class FragileStore final : public KernelStore, public Fusion, public Device {
 public:
  FragileStore()
      : KernelStore({"fragile"},
                    {Op("Neg", CheckFloat32, PrepareNegations), Op::Group("Pair", PrepareNegations),
                     Op("Minus", CheckFloat32, PrepareNegations).Domain("com.example")},
                    1000) {}

  Status Initialize(const Options& options) override {
    trigger = options.contains("trigger") ? options.at("trigger") : "";
    has_device_ = !options.contains("cpu");
    return Enter("Initialize"), Ok();
  }
  Status Finalize() override { return Enter("Finalize"), Ok(); }
  Status CreateSession(const Options& options, std::unique_ptr<StoreSession>& session) override {
    return Enter("CreateSession"), KernelStore::CreateSession(options, session);
  }
  Status DestroySession(StoreSession& /*session*/) override { return Enter("DestroySession"), Ok(); }
  void GetAllOpsKernelInfo(std::vector<OpInfo>& infos) const override {
    Enter("GetAllOpsKernelInfo");
    KernelStore::GetAllOpsKernelInfo(infos);
  }
  Status CheckSupported(StoreSession& session, Node node) const override {
    return Enter("CheckSupported"), KernelStore::CheckSupported(session, node);
  }
  Status CheckAccuracySupported(StoreSession& /*session*/, Node /*node*/) const override {
    return Enter("CheckAccuracySupported"), Ok();
  }
  Status CheckCompatibility(StoreSession& /*session*/, std::string_view /*key*/) const override {
    return Enter("CheckCompatibility"), Ok();
  }
  Status CompileOp(StoreSession& /*session*/, const std::vector<Node>& /*nodes*/,
                   const std::vector<Writer>& /*writers*/) override {
    Log(MORTISE_LOG_INFO, "compiling in process ", getpid());
    return Enter("CompileOp"), Ok();
  }
  Status CalcOpRunningParam(StoreSession& /*session*/, Node /*node*/, const RunningParam& param) override {
    if (has_device_) param.UseMemory(1);
    return Enter("CalcOpRunningParam"), Ok();
  }
  Status GenerateTask(StoreSession& session, Node node, const Writer& writer) override {
    return Enter("GenerateTask"), KernelStore::GenerateTask(session, node, writer);
  }
  Status GenSingleOpRunTask(StoreSession& session, Node node, const Writer& writer) override {
    return Enter("GenSingleOpRunTask"), KernelStore::GenSingleOpRunTask(session, node, writer);
  }
  Status GenMemCopyTask(StoreSession& session, uint64_t count, const Writer& writer) override {
    return Enter("GenMemCopyTask"), KernelStore::GenMemCopyTask(session, count, writer);
  }
  Status LoadTask(StoreSession& session, std::string_view bytes, const std::vector<Value>& constants,
                  Task& task) override {
    return Enter("LoadTask"), KernelStore::LoadTask(session, bytes, constants, task);
  }

  Status Infer(StoreSession& /*session*/, Node node, const OutputTypes& outputs) override {
    outputs.SetLike(0, node.Input(0));
    return Enter("Infer"), Ok();
  }

  Status ClaimGroups(StoreSession& /*session*/, OfferedGraph& graph) override {
    for (const Node node : graph.nodes()) {
      if (node.name() == "pair" && graph.IsFree(node)) graph.Claim("Pair", {node, graph.SoleConsumer(node.Output(0))});
    }
    return Enter("ClaimGroups"), Ok();
  }

  Device* device() override { return has_device_ ? this : nullptr; }
  std::vector<std::string> ListDevices() override { return Enter("ListDevices"), std::vector<std::string>{"heap"}; }
  std::vector<MemorySpace> ListMemorySpaces() override {
    return Enter("ListMemorySpaces"), std::vector<MemorySpace>{{"heap"}};
  }
  void* Allocate(StoreSession& /*session*/, int32_t /*memory_space*/, size_t size) override {
    return Enter("Allocate"), new char[size];
  }
  void Deallocate(StoreSession& /*session*/, int32_t /*memory_space*/, void* handle) noexcept override {
    Enter("Deallocate");
    delete[] static_cast<char*>(handle);
  }
  std::unique_ptr<Stream> CreateStream(StoreSession& /*session*/) override {
    return Enter("CreateStream"), std::make_unique<FragileStream>();
  }

 private:
  bool has_device_ = true;
};

}  // namespace

MORTISE_PLUGIN(FragileStore)
