#include "control_flow.hpp"

#include <algorithm>
#include <climits>
#include <span>

#include "values.hpp"

namespace mortise::ort {
namespace {

OrtStatus* CreateIf(void* /*state*/, const OrtKernelInfo* info, OrtKernelImpl** kernel) {
  return Ort::GetEpApi().CreateIfKernel(info, kernel);
}

OrtStatus* StackIterations(OrtLoopKernelHelper* /*helper*/, void* /*stream*/, const OrtValue* const* iterations,
                           size_t count, void* output, size_t /*size*/) noexcept {
  return Guarded([&] {
    char* end = static_cast<char*>(output);
    for (const OrtValue* iteration : std::span(iterations, count)) {
      const TensorView slice(Ort::ConstValue{iteration});
      if (slice.type == DataType::kString) Fail("a Loop that ONNX Runtime runs for a provider cannot stack strings");
      if (!std::ranges::equal(slice.dims, TensorView(Ort::ConstValue(iterations[0])).dims))
        Fail("an output of the Loop's body changes its shape, so it cannot be stacked");
      end = std::ranges::copy(slice.bytes, end).out;
    }
  });
}

OrtStatus* CreateLoop(void* /*state*/, const OrtKernelInfo* info, OrtKernelImpl** kernel) {
  static OrtLoopKernelHelper helper{ORT_API_VERSION, [](OrtLoopKernelHelper* /*self*/) noexcept {}, StackIterations};
  return Ort::GetEpApi().CreateLoopKernel(info, &helper, kernel);
}

constexpr std::pair<const char*, OrtKernelCreateFunc> kKernels[] = {{"If", CreateIf}, {"Loop", CreateLoop}};

}  // namespace

Ort::KernelRegistry MakeControlFlowKernels() {
  Ort::KernelRegistry registry;
  for (const auto& [type, create] : kKernels) {
    Ort::KernelDefBuilder builder;
    // INT_MAX would mean the first version alone.
    builder.SetOperatorType(type).SetDomain("").SetSinceVersion(1, INT_MAX - 1).SetExecutionProvider(kProviderName);
    Ort::ThrowOnError(registry.AddKernel(builder.Build(), create, nullptr));
  }
  return registry;
}

bool IsControlFlowOverOurNodes(Ort::ConstNode node) {
  const auto has_kernel = [&](const auto& kernel) { return node.GetOperatorType() == kernel.first; };
  const auto is_ours = [](const Ort::AttrNameSubgraph& body) {
    return std::ranges::all_of(body.sub_graph.GetNodes(),
                               [](Ort::ConstNode inner) { return inner.GetEpName() == kProviderName; });
  };
  return node.GetEpName().empty() && node.GetDomain().empty() && std::ranges::any_of(kKernels, has_kernel) &&
         std::ranges::all_of(node.GetSubgraphs(), is_ours);
}

bool IsInsideSequenceMap(Ort::ConstGraph graph) {
  const Ort::ConstNode owner = graph.GetParentNode();
  if (owner == nullptr) return false;
  const Ort::ConstGraph outer = owner.GetGraph();
  return owner.GetOperatorType() == "SequenceMap" || (outer != nullptr && IsInsideSequenceMap(outer));
}

}  // namespace mortise::ort
