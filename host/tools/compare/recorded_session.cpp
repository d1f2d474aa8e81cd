#include "tools/compare/recorded_session.hpp"

#include <algorithm>

namespace mortise::host {

class RecordedSession::Recorder final : public Observer,
                                        public PlanObserver,
                                        public std::enable_shared_from_this<Recorder> {
 public:
  Recorder(const Model& source, Interest interest) : source_(source), interest_(std::move(interest)) {}

  Interest InterestIn(const Model& /*model*/) override { return interest_; }
  std::shared_ptr<PlanObserver> Load(const Model& /*model*/, std::span<const ShapedProbe> /*probes*/) override {
    return shared_from_this();
  }

  void Observe(uint64_t /*number*/, const ShapedProbe& shaped, std::span<const Tensor> operands) override {
    const Tensor* operand = operands.data();
    for (const std::vector<ValueId>* side : {&shaped.probe->inputs, &shaped.probe->outputs}) {
      for (const ValueId id : *side) Keep(id, *operand++);
    }
  }

  RecordedRun run;

 private:
  void Keep(ValueId id, const Tensor& tensor) {
    // Values beyond the source's are those inside functions.
    if (!tensor.type.is_known() || id >= std::ssize(source_.values)) return;
    Tensor& last = run.last[id];
    if (source_[id].constant) {
      last = *source_[id].constant;
    } else if (last.type != tensor.type || last.bytes() != tensor.bytes()) {
      last = tensor.Clone();
    }
    run.first.try_emplace(id, last);
  }

  const Model& source_;
  Interest interest_;
};

RecordedSession::RecordedSession(Session& base, const Model& source, Settings settings, Observer::Interest interest)
    : recorder_(std::make_shared<Recorder>(source, std::move(interest))) {
  settings.observers = {recorder_};
  session_ = base.With(std::move(settings));
}

RecordedRun RecordedSession::Run(const std::vector<Tensor>& inputs) const {
  recorder_->run = {};
  recorder_->run.outputs = session_->Run(inputs);
  return std::move(recorder_->run);
}

Settings ReferenceSettings(const Registry& registry, const std::string& reference, const std::string& last_resort) {
  Settings settings = OnlyReferences(registry, reference);
  for (const auto& [name, store] : registry.stores()) {
    if (store->is_reference() && name != last_resort && name != reference) settings.names("prefer").push_back(name);
  }
  std::erase(settings.names("exclude"), last_resort);
  settings.is_on("optimize") = false;
  return settings;
}

}  // namespace mortise::host
