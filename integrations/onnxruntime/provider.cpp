#include "provider.hpp"

#include <malloc.h>

#include <algorithm>
#include <ranges>

#include "control_flow.hpp"

namespace mortise::ort {
namespace {

// Earlier ones give the fused nodes of different graphs one name, and then fail the session.
constexpr Release kFirstToFuseInSubgraphs{1, 24, 4};
constexpr Release kFirstToPassCaptures{1, 27, 0};

ProviderOptions WithLog(ProviderOptions options, const Log& log) {
  options.host.log = std::bind_front(&Log::Write, &log);
  options.host.log_level = log.level();
  return options;
}

void Fuse(const std::vector<Ort::ConstNode>& nodes, OrtEpGraphSupportInfo* answer) {
  const std::vector<const OrtNode*> handles(nodes.begin(), nodes.end());
  const OrtNodeFusionOptions fusion{.ort_version_supported = ORT_API_VERSION, .drop_constant_initializers = true};
  Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(answer, handles.data(), handles.size(), &fusion));
}

size_t LowestId(const std::vector<Ort::ConstNode>& nodes) {
  return std::ranges::min(nodes | std::views::transform([](Ort::ConstNode node) { return node.GetId(); }));
}

}  // namespace

Provider::Provider(const OrtSessionOptions& session, const ProviderOptions& options, const OrtLogger& logger,
                   Release release)
    : OrtEp{ORT_API_VERSION},
      release_(release),
      log_(logger),
      engine_(WithLog(options, log_)),
      constants_(session, log_),
      rules_{[this](const Part& part) { return engine_.FindSupport(part, constants_.data_path()); },
             options.has_cpu_fallback, release >= kFirstToPassCaptures},
      kernels_(MakeControlFlowKernels()) {
  GetName = [](const OrtEp* /*self*/) noexcept { return kProviderName; };
  GetKernelRegistry = [](OrtEp* self, const OrtKernelRegistry** registry) noexcept -> OrtStatus* {
    *registry = static_cast<Provider*>(self)->kernels_;
    return nullptr;
  };
  GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* answer) noexcept {
    return Guarded([&] { static_cast<Provider*>(self)->ClaimOrFailLater(Ort::ConstGraph(graph), answer); });
  };
  Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** fused, size_t count, OrtNodeComputeInfo** results,
               OrtNode** /*context_nodes*/) noexcept {
    return Guarded([&] {
      for (size_t i = 0; i < count; ++i)
        results[i] = &static_cast<Provider*>(self)->AddPartition(Ort::ConstGraph(graphs[i]), Ort::ConstNode(fused[i]));
    });
  };
  // They go with the provider, which is released next.
  ReleaseNodeComputeInfos = [](OrtEp* /*self*/, OrtNodeComputeInfo** /*results*/, size_t /*count*/) noexcept {};
}

// ONNX Runtime would only log a failure here, and run the model without us. One in compiling fails the session.
void Provider::ClaimOrFailLater(Ort::ConstGraph graph, OrtEpGraphSupportInfo* answer) {
  try {
    if (!failure_) Claim(graph, answer);
    constants_.DropUnused();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
  if (!failure_) return;
  const std::vector<Ort::ConstNode> nodes = graph.GetNodes();
  const auto free = std::ranges::find_if(nodes, [](Ort::ConstNode node) { return node.GetEpName().empty(); });
  if (free != nodes.end()) Fuse({*free}, answer);
}

void Provider::Claim(Ort::ConstGraph graph, OrtEpGraphSupportInfo* answer) {
  if (IsInsideSequenceMap(graph) || (release_ < kFirstToFuseInSubgraphs && graph.GetParentNode() != nullptr)) return;
  Translator translator(graph, constants_,
                        [&](const std::string& name) -> const Fragment& { return partitions_.at(name).fragment(); });
  OfferedGraph offered(graph, translator);
  const Claims claims = FindClaims(offered, rules_);
  claimed_.clear();
  for (const Group& group : claims.groups) {
    std::vector<Ort::ConstNode> nodes;
    for (const size_t node : group) nodes.push_back(offered.nodes[node].source);
    Fuse(nodes, answer);
    claimed_[LowestId(nodes)] = offered.PartOf(group);
  }
  for (OfferedNode& node : offered.nodes) {
    if (!node.is_left || rules_.has_cpu_fallback || !IsControlFlowOverOurNodes(node.source)) continue;
    Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddSingleNode(answer, node.source));
    node.reason.clear();
  }
  LogReasons(offered, claims);
}

// As in the library's own errors, one node stands for all of its operator. Verbose logs have each.
void Provider::LogReasons(const OfferedGraph& graph, const Claims& claims) {
  for (const auto [node, support] : std::views::zip(graph.nodes, claims.support)) {
    const std::string& reasons = node.is_left ? node.reason : support.refusals;
    if (reasons.empty()) continue;
    const std::string type = node.source.GetOperatorType();
    const char* outcome = node.is_left ? " is left to ONNX Runtime: " : " was passed over by ";
    const MortiseLogLevel first_level = node.is_left ? MORTISE_LOG_WARNING : MORTISE_LOG_INFO;
    const MortiseLogLevel level = logged_.insert(type + outcome).second ? first_level : MORTISE_LOG_DEBUG;
    const std::string name = node.source.GetName();
    const std::string which = name.empty()
                                  ? StrCat("the node that makes '", graph.values[node.outputs[0]].info.name(), "'")
                                  : StrCat("node '", name, "'");
    if (level >= log_.level()) log_.Write(level, "host", StrCat(which, " (", type, ")", outcome, reasons));
  }
}

Partition& Provider::AddPartition(Ort::ConstGraph graph, Ort::ConstNode fused) {
  if (failure_) std::rethrow_exception(failure_);
  const auto open = [this](const Part& part) {
    // ONNX Runtime has freed the weights by now, but the C library would hold on to their memory.
    std::call_once(trimmed_, malloc_trim, 0);
    return engine_.Open(part, constants_.data_path());
  };
  Part& part = claimed_.at(LowestId(graph.GetNodes()));
  const auto [entry, is_new] = partitions_.try_emplace(fused.GetName(), std::move(part), fused, open, log_);
  if (!is_new) Fail("ONNX Runtime has named two fused nodes '", fused.GetName(), "'");
  return entry->second;
}

}  // namespace mortise::ort
