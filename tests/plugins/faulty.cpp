// A store of Relu, LeakyRelu and Add that is right, but for the one fault that its option `fault` names.
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "mortise/plugin.hpp"

namespace {

using namespace mortise;

std::string fault;

void Misbehave(const KernelContext& context) {
  const Span<float> y = context.Output(0).mutable_elements<float>();
  if (fault == "last_element" && y.size() > 64) y[y.size() - 1] += 1;
  if (fault == "overrun") y.data()[y.size()] = 0;
  if (fault == "underrun") y.data()[-1] = 0;
  if (fault == "changes_input") const_cast<float*>(context.Input(0).data<float>())[0] = 1234;
  if (fault == "launch_fails") Fail("the device is on fire");
  if (fault == "crashes" || (fault == "crashes_when_long" && y.size() > 1000)) std::raise(SIGSEGV);
  if (fault == "exits") std::_Exit(0);
  if (fault == "hangs") pause();
  if (fault == "prints") std::puts("hello from the store");
}

void Relu(const KernelContext& context) {
  const Span<const float> x = context.Input(0).elements<float>();
  const Span<float> y = context.Output(0).mutable_elements<float>();
  static std::atomic<const float*> shared_source;
  shared_source = x.data();
  if (fault == "races") std::this_thread::yield();
  for (size_t i = 0; i < x.size(); ++i) {
    const float element = (fault == "races" ? shared_source.load() : x.data())[i];
    y[i] = element < 0 || (fault == "drops_nan" && element != element) ? 0 : element;
    if (fault == "saturates" && y[i] > 100 && std::isfinite(y[i])) y[i] = 100;
  }
  Misbehave(context);
}

void LeakyRelu(const KernelContext& context) {
  const float alpha = fault == "ignores_attribute" ? 0.01F : context.node().FloatAttr("alpha");
  const Span<const float> x = context.Input(0).elements<float>();
  const Span<float> y = context.Output(0).mutable_elements<float>();
  for (size_t i = 0; i < x.size(); ++i) y[i] = x[i] < 0 ? alpha * x[i] : x[i];
}

// Repeating the shorter operand is right only while it is the other's last axes.
void Add(const KernelContext& context) {
  const Span<const float> a = context.Input(0).elements<float>();
  const Span<const float> b = context.Input(1).elements<float>();
  const Span<float> y = context.Output(0).mutable_elements<float>();
  const float scale = fault == "scales" ? 1.01F : 1;
  for (size_t i = 0; i < y.size(); ++i) y[i] = scale * a[i % a.size()] + b[i % b.size()];
}

Status CheckAdd(Node node) {
  const bool is_plain = node.Input(0).has_static_shape() && node.Input(0).dims() == node.Input(1).dims();
  return is_plain || fault == "broadcasting" ? CheckFloat32(node) : Refuse("the shapes differ");
}

Status CheckRelu(Node node) {
  if (fault == "no_reason" && node.Input(0).type() != DataType::kFloat32) return Refuse("");
  return CheckFloat32(node);
}

Status RefuseAll(Node /*node*/) { return Refuse("it is not ready"); }

class FaultyStore final : public KernelStore {
 public:
  FaultyStore()
      : KernelStore({"faulty"}, {Op("Relu", CheckRelu, Relu).Versions(6), Op("Add", CheckAdd, Add).Versions(7),
                                 Op("LeakyRelu", CheckFloat32, LeakyRelu).Versions(6).Attributes({"alpha"}),
                                 Op("Tanh", RefuseAll, Relu), Op("Own", CheckFloat32, Relu).Domain("com.example")}) {}

  Status Initialize(const Options& options) override {
    static int hosts = 0;
    fault = options.contains("fault") ? options.at("fault") : "";
    if (fault == "aborts_at_load") std::abort();
    if (fault == "one_host" && ++hosts > 1) Fail("it is initialised already");
    return Ok();
  }
  Status Finalize() override { return fault == "finalize_fails" ? Status(Code::kFailed, "it leaks") : Ok(); }

  Status GenerateTask(StoreSession& session, Node node, const Writer& writer) override {
    if (fault == "accepts_then_fails") Fail("there is no kernel after all");
    ThrowIfFailed(KernelStore::GenerateTask(session, node, writer));
    const StoreSession* const address = &session;
    if (fault == "keeps_pointer") writer.Write(AsBytes<const StoreSession* const>({&address, 1}));
    return Ok();
  }
};

}  // namespace

MORTISE_PLUGIN(FaultyStore)
