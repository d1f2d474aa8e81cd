// A device store of a few operators that logs each copy, allocation and append. Its options:
//   format=reversed    its values are in a private format, in which the last element comes first
//   memory=addressable the host may read and write its memory; or =shared, every session may use it
//   memory=host        its values are in host memory
//   refuse=N           it gives back, when it plans them, the nodes whose outputs have N elements
//   refuse_compiling=  its CompileOp gives back every Neg
//   release=           its CompileOp releases the constant inputs of every Add, which can then never be launched
//   hold=FILE          planning a node of 13 elements, or launching one of 17, waits for that file to go. It makes
//                      FILE.reached when it starts to wait
#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "mortise/plugin.hpp"

namespace {

using namespace mortise;

constexpr int32_t kReversed = MORTISE_FORMAT_PRIVATE;

Status CheckReversal(Node node) {
  const auto [from, to] = std::minmax({node.IntAttr("src_format"), node.IntAttr("dst_format")});
  return from == MORTISE_FORMAT_ND && to == kReversed ? CheckFloat32(node) : Refuse("it only reverses");
}

void Reverse(const KernelContext& context) {
  std::ranges::reverse_copy(context.Input(0).elements<float>(), context.Output(0).mutable_data<float>());
}

void Negate(const KernelContext& context) {
  std::ranges::transform(context.Input(0).elements<float>(), context.Output(0).mutable_data<float>(), std::negate());
}

void Add(const KernelContext& context) {
  std::ranges::transform(context.Input(0).elements<float>(), context.Input(1).elements<float>(),
                         context.Output(0).mutable_data<float>(), std::plus());
}

void Truncate(const KernelContext& context) {
  std::ranges::transform(context.Input(0).elements<float>(), context.Output(0).mutable_data<int64_t>(),
                         [](float element) { return static_cast<int64_t>(element); });
}

Status CheckTruncation(Node node) {
  const bool is_truncation = node.Input(0).type() == DataType::kFloat32 && node.Output(0).type() == DataType::kInt64;
  return is_truncation ? Ok() : Refuse("it only makes int64 of float32");
}

Status CheckJoinsRows(Node node) {
  return node.input_count() == 2 && node.IntAttr("axis") == 0 ? CheckFloat32(node)
                                                              : Refuse("it only joins two by rows");
}

void Concat(const KernelContext& context) {
  const Value first = context.Input(0);
  auto* joined = context.Output(0).mutable_data<float>();
  if (first.data() != joined) std::ranges::copy(first.elements<float>(), joined);
  std::ranges::copy(context.Input(1).elements<float>(), joined + first.size());
}

Status CheckReducesAll(Node node) { return node.Input(1) ? Refuse("it only reduces all axes") : CheckFloat32(node); }

void SumMagnitudes(const KernelContext& context) {
  float sum = 0;
  for (const float element : context.Input(0).elements<float>()) sum += std::abs(element);
  *context.Output(0).mutable_data<float>() = sum;
}

std::vector<Op> Ops() {
  return {Op("Add", CheckFloat32, Add),
          Op("Cast", CheckTruncation, Truncate).AllAttributes(),
          Op("Concat", CheckJoinsRows, Concat).AllAttributes().AnyLengths(),
          Op("Neg", CheckFloat32, Negate),
          Op("ReduceL1", CheckReducesAll, SumMagnitudes).Versions(18).AllAttributes().AnyLengths(),
          Op(MORTISE_TRANS_DATA, CheckReversal, Reverse).Domain(MORTISE_DOMAIN).AllAttributes()};
}

class CountingStore final : public KernelStore, public Device {
 public:
  CountingStore() : KernelStore({"counting"}, Ops(), 1) {}

  Status Initialize(const Options& options) override {
    options_ = options;
    return Ok();
  }

  Status CompileOp(StoreSession& /*session*/, const std::vector<Node>& nodes,
                   const std::vector<Writer>& writers) override {
    for (size_t i = 0; i < nodes.size() && options_.contains("release"); ++i) {
      if (nodes[i].Is("Add") && nodes[i].Input(1).is_constant()) writers[i].ReleaseInput(1);
    }
    const bool has_neg = std::ranges::any_of(nodes, [](Node node) { return node.Is("Neg"); });
    return has_neg && options_.contains("refuse_compiling") ? Refuse("it cannot compile Neg") : Ok();
  }

  Status CalcOpRunningParam(StoreSession& /*session*/, Node node, const RunningParam& param) override {
    if (Option("refuse") == StrCat(node.Output(0).size())) return Refuse("it dislikes that size");
    if (node.Is("Add") && node.Input(0).dims() != node.Input(1).dims()) return Refuse("it does not broadcast");
    if (node.Output(0).size() == 13) Hold();
    if (Option("memory") != "host") param.UseMemory(1);
    if (node.Is("Concat") && node.Input(0).is_state()) param.Append(0, 0);
    if (Option("format") != "reversed" || !(node.Is("Add") || node.Is("Neg"))) return Ok();
    for (size_t i = 0; i < node.input_count(); ++i) param.input(i).format = kReversed;
    param.output(0).format = kReversed;
    return Ok();
  }

  Status LoadTask(StoreSession& session, std::string_view bytes, const std::vector<Value>& constants,
                  Task& task) override {
    Task inner;
    ThrowIfFailed(KernelStore::LoadTask(session, bytes, constants, inner));
    task = [this, inner = std::move(inner)](const MortiseLaunch& launch) {
      if (Value(launch.outputs[0]).size() == 17) Hold();
      const auto [input, output] = std::pair(launch.inputs[0], launch.outputs[0]);
      const bool has_grown = input->byte_size > 0 && input->byte_size < output->byte_size;
      if (has_grown && input->handle == output->handle && input->offset == output->offset)
        Log(MORTISE_LOG_INFO, "append");
      inner(launch);
    };
    return Ok();
  }

  std::vector<std::string> ListDevices() override { return {"heap"}; }
  std::vector<MemorySpace> ListMemorySpaces() override {
    return {{.name = "heap",
             .host_addressable = Option("memory") == "addressable",
             .shared_by_sessions = Option("memory") == "shared"}};
  }
  void* Allocate(StoreSession& /*session*/, int32_t /*memory_space*/, size_t size) override {
    Log(MORTISE_LOG_INFO, "allocate");
    return new char[size];
  }
  void Deallocate(StoreSession& /*session*/, int32_t /*memory_space*/, void* handle) noexcept override {
    delete[] static_cast<char*>(handle);
  }
  std::unique_ptr<Stream> CreateStream(StoreSession& /*session*/) override { return std::make_unique<Copier>(*this); }

 private:
  class Copier final : public Stream {
   public:
    explicit Copier(const CountingStore& store) : store_(store) {}

    Status Copy(const MortiseValue& from, const MortiseValue& to) override {
      store_.Log(MORTISE_LOG_INFO, to.memory_space == MORTISE_HOST_MEMORY ? "download " : "upload ", from.name);
      std::memcpy(static_cast<char*>(to.handle) + to.offset, static_cast<char*>(from.handle) + from.offset,
                  to.byte_size);
      return Ok();
    }
    Status Wait(uint64_t& /*failed_launch*/) override { return Ok(); }

   private:
    const CountingStore& store_;
  };

  std::string Option(const std::string& key) const { return options_.contains(key) ? options_.at(key) : ""; }

  void Hold() const {
    if (!std::filesystem::exists(Option("hold"))) return;
    std::ofstream(Option("hold") + ".reached").close();
    while (std::filesystem::exists(Option("hold"))) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  Options options_;
};

}  // namespace

MORTISE_PLUGIN(CountingStore)
