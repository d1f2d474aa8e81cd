// A store that lists the operators which its option `ops` names, takes whatever it is offered of them, and runs
// nothing. It shows what the host offers. With `constants`, it takes a node only if all its inputs but the first are
// constants.
#include <ranges>

#include "mortise/plugin.hpp"

namespace {

using namespace mortise;

class ListerStore final : public KernelStore {
 public:
  ListerStore() : KernelStore({"lister"}, {}) {}

  Status Initialize(const Options& options) override {
    options_ = options;
    return Ok();
  }
  void GetAllOpsKernelInfo(std::vector<OpInfo>& infos) const override {
    for (const auto word : std::views::split(options_.at("ops"), ',')) {
      const std::string name(word.begin(), word.end());
      const size_t dot = name.rfind('.');
      infos.push_back({dot == std::string::npos ? "" : name.substr(0, dot), name.substr(dot + 1)});
    }
  }
  Status CheckSupported(StoreSession& /*session*/, Node node) const override {
    for (size_t i = 1; options_.contains("constants") && i < node.input_count(); ++i) {
      if (node.Input(i) && !node.Input(i).is_constant()) return Refuse("input ", i, " is no constant");
    }
    return Ok();
  }
  Status CheckAccuracySupported(StoreSession& /*session*/, Node /*node*/) const override { return Ok(); }
  Status CompileOp(StoreSession& /*session*/, const std::vector<Node>& /*nodes*/,
                   const std::vector<Writer>& /*writers*/) override {
    return Ok();
  }
  // The next store then runs the node in the form that this one was offered.
  Status CalcOpRunningParam(StoreSession& /*session*/, Node node, const RunningParam& /*param*/) override {
    // QLinearConcat starts with a scale, and QLinearWhere with a condition.
    const bool starts_later = node.op_type() == "QLinearConcat" || node.op_type() == "QLinearWhere";
    return Refuse("it was given ", node.op_type(), " of ", node.Input(starts_later ? 1 : 0).type());
  }

 private:
  Options options_;
};

}  // namespace

MORTISE_PLUGIN(ListerStore)
