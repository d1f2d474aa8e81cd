#include "tools/finite.hpp"

#include "base/error.hpp"
#include "tools/numbers.hpp"

namespace mortise::host {
namespace {

class FiniteChecker final : public PlanObserver {
 public:
  explicit FiniteChecker(const Model& model) : model_(model) {}

  void Observe(uint64_t /*run*/, const ShapedProbe& shaped, std::span<const Tensor> operands) override {
    const Probe& probe = *shaped.probe;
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

class FiniteObserver final : public Observer {
 public:
  Interest InterestIn(const Model& /*model*/) override {
    return {.every_node = true, .inputs = true, .unrounded = true};
  }
  std::shared_ptr<PlanObserver> Load(const Model& model, std::span<const ShapedProbe> /*probes*/) override {
    return std::make_shared<FiniteChecker>(model);
  }
};

}  // namespace

std::shared_ptr<Observer> MakeFiniteObserver() { return std::make_shared<FiniteObserver>(); }

}  // namespace mortise::host
