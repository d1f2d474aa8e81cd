#include "tools/check/journal.hpp"

#include "base/guarded.hpp"

namespace mortise::host {

StepResult Journal::Step(const std::function<StepResult()>& body) {
  if (position_ < earlier_.size()) return earlier_[position_++];
  listener_(nullptr);
  StepResult result;
  const Status status = Consume(Guarded([&] { result = body(); }));
  if (!status.ok() || !blame_.empty())
    result = {Outcome::kFailed,
              StrCat(status.message(), status.ok() || blame_.empty() ? "" : "; ", std::exchange(blame_, ""))};
  listener_(&result);
  return result;
}

}  // namespace mortise::host
