#include "diagnostics/finite.hpp"

#include "base/error.hpp"
#include "diagnostics/numbers.hpp"

namespace mortise::host {
namespace {

class FiniteWatch final : public Watch {
 public:
  explicit FiniteWatch(const Model& model) : model_(model) {}

  void See(uint64_t /*run*/, const Sight& sight, std::span<const Tensor> operands) override {
    const Probe& probe = *sight.probe;
    for (size_t i = 0; i < probe.outputs.size(); ++i) {
      const std::string found = FindNonFinite(operands[probe.inputs.size() + i]);
      if (found.empty()) continue;
      Throw(Code::kFailed, "node '", probe.name, "' (", probe.op_type, ") makes ", found, " of '",
            model_[probe.outputs[i]].name, "'", Cause(probe, operands));
    }
  }

 private:
  // No earlier node made one, so this can only be an input of the model or a weight.
  std::string Cause(const Probe& probe, std::span<const Tensor> operands) const {
    for (size_t i = 0; i < probe.inputs.size(); ++i) {
      const std::string found = FindNonFinite(operands[i]);
      if (!found.empty()) return StrCat("; its input '", model_[probe.inputs[i]].name, "' holds ", found);
    }
    return "";
  }

  const Model& model_;
};

class FiniteWatcher final : public Watcher {
 public:
  Interest InterestIn(const Model& /*model*/) override {
    return {.every_node = true, .inputs = true, .unrounded = true};
  }
  std::shared_ptr<Watch> Load(const Model& model, std::span<const Sight> /*sights*/) override {
    return std::make_shared<FiniteWatch>(model);
  }
};

}  // namespace

std::shared_ptr<Watcher> MakeFiniteWatcher() { return std::make_shared<FiniteWatcher>(); }

}  // namespace mortise::host
