#include "attention/cache.hpp"

#include "movement/operands.hpp"

namespace mortise::aicore {
namespace {

// Whether the past is the start of the present in ND, at every length.
bool IsPrefixInNd(Value past, Value present, size_t axis) {
  const bool keeps_size = past.dims()[axis] == present.dims()[axis] && !past.is_length(static_cast<int64_t>(axis));
  return keeps_size || ElementCount(present.dims().first(axis)) == 1;
}

// A state that reaches its node through a view has lost its flag. It shows by being empty in the first run, and by its
// format after that.
bool AreState(Value past, Value present) {
  return present.is_state() && (past.is_state() || past.size() == 0 || IsCacheFormat(past.format()));
}

class ConcatOfViews final : public Operation {
 public:
  ConcatOfViews(Node node, const Settings& settings)
      : node_(node),
        axis_(ResolveAxis(node.IntAttr("axis"), node.Output(0).rank())),
        team_(settings.threads, View(node.Output(0)).Count() * kElementWork) {}

  void Plan(const RunningParam& param) const override {
    for (size_t i = 0; i < node_.input_count(); ++i) KeepCacheFormat(node_, param, i);
    if (node_.input_count() == 1) {
      param.output(0).format = param.input(0).format;
      param.View(0, 0);
    } else if (node_.Output(0).is_state()) {
      PlanCache(node_, param, 0, 0, axis_);
    }
  }

  void Run(const KernelContext& context) const override {
    const View whole(context.Output(0));
    const size_t axis = View::AxisOf(axis_, node_.Output(0).rank());
    const View past(context.Input(0));
    CopyPast(team_, context.pool(), past, whole, axis, past.extents[axis]);
    for (size_t i = 1, start = past.extents[axis]; i < context.input_count(); ++i) {
      const View part(context.Input(i));
      CopyView(team_, context.pool(), part, whole.Sliced(axis, start, part.extents[axis]));
      start += part.extents[axis];
    }
  }

 private:
  Node node_;
  size_t axis_;
  Team team_;
};

}  // namespace

void PlanCache(Node node, const RunningParam& param, size_t past, size_t present, size_t axis) {
  if (IsPrefixInNd(node.Input(past), node.Output(present), axis)) {
    param.input(past).format = kNd;
  } else if (AreState(node.Input(past), node.Output(present))) {
    param.input(past).format = param.output(present).format = CacheFormat(axis);
  } else {
    return;
  }
  param.Append(present, past);
}

void KeepCacheFormat(Node node, const RunningParam& param, size_t input) {
  if (IsCacheFormat(node.Input(input).format())) param.input(input).format = node.Input(input).format();
}

void CopyPast(const Team& team, ThreadPool pool, const View& past, const View& present, size_t axis, size_t count) {
  if (past.data != present.data) CopyView(team, pool, past, present.Sliced(axis, 0, count));
}

bool JoinsCache(Node concat) {
  const Value first = concat.Input(0);
  if (first.dims().size() > View::kAxes) return false;
  return IsCacheFormat(first.format()) || concat.Output(0).is_state();
}

std::unique_ptr<Operation> MakeConcatOfViews(Node node, const Settings& settings) {
  return std::make_unique<ConcatOfViews>(node, settings);
}

}  // namespace mortise::aicore
