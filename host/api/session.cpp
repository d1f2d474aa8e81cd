#include <cmath>

#include "api/handles.hpp"
#include "api/open.hpp"

using namespace mortise::host;

namespace {

void RunWithin(const MortiseRunOptions& options, Session& session, std::span<const Tensor* const> inputs,
               std::span<Tensor* const> outputs) {
  const RunControl user{.cancelled = options.cancelled != nullptr ? options.cancelled : &RunControl::kNeverCancelled};
  if (!(options.time_limit_seconds > 0)) return session.Run(inputs, outputs, user.cancelled);
  const TimeLimit limit(std::chrono::duration<double>(options.time_limit_seconds), user);
  try {
    session.Run(inputs, outputs, limit.flag());
  } catch (const mortise::Error& error) {
    if (error.code() != mortise::Code::kCancelled || user.is_cancelled()) throw;
    Throw(error.code(), "the run passed its time limit of ", std::llround(options.time_limit_seconds * 1000), " ms");
  }
}

}  // namespace

MortiseStatus* MortiseSessionFeeding(const MortiseSession* session, const char* const* names,
                                     MortiseSession** feeding) {
  return Guarded([&] {
    MortiseSession*& result = NotNull(feeding, "feeding");
    result = new MortiseSession(SessionOf(session).Feeding(ReadList(names)));
  });
}

void MortiseSessionRelease(MortiseSession* session) { delete session; }

const MortiseModelDesc* MortiseSessionDesc(const MortiseSession* session) { return &session->desc; }

MortiseStatus* MortiseSessionFindInput(const MortiseSession* session, const char* key, size_t* position) {
  return Guarded([&] {
    NotNull(position, "position") = FindPort(SessionOf(session).desc().inputs, &NotNull(key, "key"), "input");
  });
}

MortiseStatus* MortiseSessionFindOutput(const MortiseSession* session, const char* key, size_t* position) {
  return Guarded([&] {
    NotNull(position, "position") = FindPort(SessionOf(session).desc().outputs, &NotNull(key, "key"), "output");
  });
}

MortiseStatus* MortiseSessionRun(MortiseSession* session, const MortiseRunOptions* options,
                                 const MortiseTensor* const* inputs, size_t input_count, MortiseTensor** outputs,
                                 size_t output_count) {
  return Guarded([&] {
    Session& runner = SessionOf(session);
    CheckCount(static_cast<const void*>(inputs), input_count, runner.desc().inputs, "inputs");
    CheckCount(static_cast<const void*>(outputs), output_count, runner.desc().outputs, "outputs");
    SmallList<const Tensor*> given(input_count);
    for (size_t i = 0; i < input_count; ++i) given[i] = &GivenInput(inputs[i], runner.desc().inputs[i]);
    SmallList<Tensor> fresh(output_count);
    SmallList<Tensor*> results(output_count);
    for (size_t i = 0; i < output_count; ++i) results[i] = outputs[i] != nullptr ? &outputs[i]->tensor : &fresh[i];
    RunWithin(ReadOptions(options), runner, {given.data(), given.size()}, {results.data(), results.size()});
    HandOut({fresh.data(), fresh.size()}, outputs);
  });
}
