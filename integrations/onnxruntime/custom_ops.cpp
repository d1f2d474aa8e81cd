#include "custom_ops.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "engine.hpp"

namespace mortise::ort {
namespace {

// It takes any operands and attributes, since its store checks them, and has no kernel, since the node is fused.
struct Placeholder : OrtCustomOp {
  explicit Placeholder(std::string name) : OrtCustomOp{ORT_API_VERSION}, type(std::move(name)) {
    using Self = const OrtCustomOp*;
    GetName = [](Self self) { return static_cast<const Placeholder*>(self)->type.c_str(); };
    GetExecutionProviderType = [](Self) { return kProviderName; };
    GetInputTypeCount = GetOutputTypeCount = [](Self) { return size_t{1}; };
    GetInputType = GetOutputType = [](Self, size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED; };
    GetInputCharacteristic = GetOutputCharacteristic = [](Self, size_t) { return INPUT_OUTPUT_VARIADIC; };
    GetVariadicInputMinArity = GetVariadicInputHomogeneity = GetVariadicOutputHomogeneity = [](Self) { return 0; };
    GetVariadicOutputMinArity = [](Self) { return 1; };
    GetInputMemoryType = [](Self, size_t) { return OrtMemTypeDefault; };
  }

  std::string type;
};

struct CustomDomain {
  CustomDomain(const std::string& name, const std::set<std::string>& types)
      : ops(types.begin(), types.end()), handle(name.c_str()) {
    for (const Placeholder& op : ops) handle.Add(&op);
  }

  std::list<Placeholder> ops;
  Ort::CustomOpDomain handle;
};

bool IsKnownToOnnxRuntime(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx.ml" || domain.starts_with("ai.onnx.preview") || domain == "com.microsoft";
}

std::map<std::string, std::set<std::string>> ListCustomOps(const ProviderOptions& options) {
  const auto report = nlohmann::json::parse(Engine(options).host().PluginsJson());
  std::map<std::string, std::set<std::string>> types_by_domain;
  for (const auto& plugin : report.at("plugins")) {
    for (const auto& store : plugin.at("stores")) {
      if (std::ranges::contains(options.session.exclude, store.at("name").get<std::string>())) continue;
      for (const auto& op : store.at("ops")) {
        const std::string domain = op.at("domain");
        if (!IsKnownToOnnxRuntime(domain)) types_by_domain[domain].insert(op.at("type").get<std::string>());
      }
    }
  }
  return types_by_domain;
}

}  // namespace

void DeclareCustomOps(OrtSessionOptions& session) {
  // Sessions borrow their domains and never say when they are done, so each different one is kept for good.
  static std::mutex mutex;
  static auto& domains = *new std::map<std::pair<std::string, std::set<std::string>>, CustomDomain>();
  for (const auto& [name, types] : ListCustomOps(ReadProviderOptions(session))) {
    const std::scoped_lock lock(mutex);
    CustomDomain& domain = domains.try_emplace({name, types}, name, types).first->second;
    Ort::ThrowOnError(Ort::GetApi().AddCustomOpDomain(&session, domain.handle));
  }
}

}  // namespace mortise::ort
