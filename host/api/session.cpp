#include <boost/scope/scope_exit.hpp>

#include "api/handles.hpp"
#include "api/open.hpp"
#include "base/thread_pool.hpp"

using namespace mortise::host;

namespace {

const PlacedTensor& GivenInput(const MortiseSession& session, size_t position, const MortiseTensor* input) {
  if (input != nullptr) return input->placed;
  if (session.defaults[position].tensor.data) return session.defaults[position];
  const Port& port = session.session->desc().inputs[position];
  Reject("input '", port.name, "' is not given; the model wants ", ToString(port));
}

const MortiseThreadPool* CheckedThreads(const MortiseThreadPool* threads) {
  if (threads != nullptr && ReadStruct(threads, "threads").parallel_for == nullptr)
    Reject("the threads that are lent have no parallel_for");
  return threads;
}

}  // namespace

MortiseSession::MortiseSession(std::unique_ptr<Session> opened)
    : session(std::move(opened)), desc(session->desc(), StateInputsOf(*session)) {
  for (const Port& input : session->desc().inputs)
    defaults.push_back({nullptr, input.default_value.value_or(Tensor())});
}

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
    const MortiseRunOptions chosen = ReadOptions(options);
    const auto call = session->calls.Borrow();
    const boost::scope::scope_exit let_go([&] { call->made.clear(); });
    call->inputs.resize(input_count);
    for (size_t i = 0; i < input_count; ++i) call->inputs[i] = &GivenInput(*session, i, inputs[i]);
    call->made.resize(output_count);
    call->outputs.resize(output_count);
    for (size_t i = 0; i < output_count; ++i) {
      const bool is_skipped = chosen.skipped_outputs != nullptr && chosen.skipped_outputs[i] != 0;
      call->outputs[i] = outputs[i] != nullptr && !is_skipped ? &outputs[i]->placed : &call->made[i];
    }
    const OutputAllocator allocator = [&](size_t position, const ValueType& type, size_t byte_size) {
      const MortiseType plain = ToApi(type);
      return chosen.allocate_output(chosen.allocate_context, position, &plain, byte_size);
    };
    const LentThreads lent(CheckedThreads(chosen.threads));
    runner.Run({call->inputs, call->outputs, chosen.output_places,
                chosen.state != nullptr ? chosen.state->state.get() : nullptr,
                chosen.cancelled != nullptr ? chosen.cancelled : &RunControl::kNeverCancelled,
                chosen.time_limit_seconds, chosen.skipped_outputs,
                chosen.allocate_output != nullptr ? &allocator : nullptr});
    HandOut(call->made, outputs, chosen.skipped_outputs);
  });
}
