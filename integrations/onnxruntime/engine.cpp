#include "engine.hpp"

#include "mortise/parts.h"

namespace mortise::ort {

Engine::Engine(const ProviderOptions& options) : host_(options.host), to_claim_(options.session), to_run_(to_claim_) {
  FindSupport({}, "");  // Asking about an empty model checks the options.
  // A store may still give back a node when it sees the shapes, and by then only another store can take it.
  if (options.has_cpu_fallback) to_run_.prefer.insert_range(to_run_.prefer.begin(), std::exchange(to_run_.require, {}));
}

std::map<std::string, NodeSupport> Engine::FindSupport(const Part& part, const std::string& data_path) const {
  const std::string model = part.Serialize();
  const MortisePart plain{sizeof plain, model.data(), model.size(), data_path.c_str()};
  std::map<std::string, NodeSupport> found;
  const auto add = [](void* context, const MortiseNodeSupport* node) {
    (*static_cast<decltype(found)*>(context))[node->output] = {node->is_supported != 0, node->is_work != 0,
                                                               node->refusals};
  };
  detail::Check(MortisePartSupport(host_.get(), &plain, detail::PlainOptions(to_claim_).get(), add, &found));
  return found;
}

Session Engine::Open(const Part& part, const std::string& data_path) const {
  const std::string model = part.Serialize();
  const MortisePart plain{sizeof plain, model.data(), model.size(), data_path.c_str()};
  MortiseSession* session = nullptr;
  detail::Check(MortiseSessionCreateForPart(host_.get(), &plain, detail::PlainOptions(to_run_).get(), &session));
  return {host_, session};
}

}  // namespace mortise::ort
