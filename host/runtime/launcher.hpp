#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/run_control.hpp"
#include "compiler/compile.hpp"
#include "planner/plan.hpp"
#include "registry/stream.hpp"
#include "runtime/traced_pool.hpp"

namespace mortise::host {

// What a run has had a store do.
struct StoreUsage {
  size_t tasks = 0;
  Clock::duration time{};
};

// The task loop, with its arenas and streams. It holds no value between two plans,
// so runs take turns with it, and each finds its memory ready.
class Launcher {
 public:
  Launcher(const CompiledModel& compiled, Tracer* tracer);

  // Launches a plan's steps, and returns when no stream has work left. `bound` has a buffer for each of the plan's
  // bindings. It adds to `usage`, which is by store. The length matters only if the plan serves many.
  void Execute(const std::shared_ptr<const Plan>& plan, int64_t length, std::span<const Replica> bound,
               const RunControl& control, std::span<StoreUsage> usage);

 private:
  void Perform(const Plan& plan, const Step& step, const MortiseLaunch& launch);
  void PerformTraced(const Plan& plan, const Step& step, const MortiseLaunch& launch);
  void Show(const Plan& plan, const MortiseLaunch& launch);
  void WaitForAll();
  void Resolve(const std::shared_ptr<const Plan>& plan);
  void SetLength(const Plan& plan, int64_t length);
  void* ArenaFor(const Arena& arena);
  const MortiseRunContext* ContextFor(StoreId store);
  void Copy(const Step& step, const MortiseLaunch& operands);
  void Wait(const Plan& plan, const Step& step);
  [[noreturn]] void Fail(const Step& step, const Status& status);

  const CompiledModel& compiled_;
  const StoreSet& stores_;
  Tracer* tracer_;
  std::optional<TracedPool> traced_pool_;
  RunControl control_;
  size_t next_probe_ = 0;
  std::map<Space, Buffer> arenas_;
  std::vector<MortiseRunContext> contexts_;

  // The plan that ran last, with its operands resolved to these arenas.
  std::shared_ptr<const Plan> resolved_;
  std::vector<MortiseValue> operands_;
  std::vector<const MortiseValue*> operand_list_;
  std::vector<size_t> bound_operands_;
  std::vector<size_t> varying_operands_;
  std::vector<int64_t> varying_dims_;  // Theirs, in that order.
  std::vector<MortiseLaunch> launches_;

  // Last, so that they have come to rest before any memory goes.
  std::vector<std::unique_ptr<Stream>> streams_;
};

}  // namespace mortise::host
