#include "runs.hpp"

#include <algorithm>
#include <chrono>
#include <span>

#include "arrays.hpp"
#include "interrupt.hpp"

namespace mortise::python {
namespace {

constexpr const char* kStopped = "the run's terminate flag is set";

void BorrowInputs(const Session& session, const nb::list& inputs, Tensors& given) {
  for (size_t i = 0; i < given.size(); ++i) {
    const MortisePort& port = session.input(i);
    if (port.has_default == 0 || !inputs[i].is_none()) given.BorrowAny(i, inputs[i], &port);
  }
}

bool IsTensorOfNumbers(const MortiseTensor* tensor) {
  const MortiseType& type = *MortiseTensorType(tensor);
  return type.flags == 0 && BitsOf(static_cast<DataType>(type.data_type)) > 0;
}

bool ShareMemory(const MortiseTensor* a, const MortiseTensor* b) {
  if (a == nullptr || b == nullptr) return false;
  const auto a_start = reinterpret_cast<uintptr_t>(MortiseTensorData(a));
  const auto b_start = reinterpret_cast<uintptr_t>(MortiseTensorData(b));
  if (a_start == 0 || b_start == 0) return a == b;
  return a_start < b_start + MortiseTensorByteSize(b) && b_start < a_start + MortiseTensorByteSize(a);
}

bool WritesToAnInput(Tensors& inputs, Tensors& outputs) {
  const std::span given(inputs.data(), inputs.size());
  const std::span filled(outputs.data(), outputs.size());
  return std::ranges::find_first_of(given, filled, ShareMemory) != given.end();
}

// The handler's exception takes the place of the run's error, so it must say what became of the state.
void RunSignalHandlers(const Error& cancellation) {
  if (PyErr_CheckSignals() == 0) return;
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  // Before Python 3.12, the exception may not be an object yet.
  PyErr_NormalizeException(&type, &value, &traceback);
  nb::handle(value).attr("add_note")(DecodeText(cancellation.what()));
  PyErr_Restore(type, value, traceback);
  nb::raise_python_error();
}

// As with a system call, a run is tried again if the signal's handler raises nothing.
void RunUntilDone(const Session& session, MortiseRunOptions options, StopSwitch* stop, Tensors& inputs,
                  Tensors& outputs) {
  using Clock = std::chrono::steady_clock;
  const double time_limit_seconds = options.time_limit_seconds;
  const Clock::time_point start = time_limit_seconds > 0 ? Clock::now() : Clock::time_point();
  while (true) {
    volatile int32_t own_flag = 0;
    volatile int32_t* interrupted = WatchForInterrupt();
    volatile int32_t* flag = interrupted != nullptr ? interrupted : &own_flag;
    options.cancelled = flag;
    ThrowIfSignalled();
    if (stop != nullptr && stop->is_on()) throw Error(Code::kFailed, kStopped);
    try {
      const StopSwitch::Watch watch(stop, flag);
      return WithoutGil([&] {
        detail::Check(
            MortiseSessionRun(session.get(), &options, inputs.data(), inputs.size(), outputs.data(), outputs.size()));
      });
    } catch (const Error& error) {
      if (error.code() != Code::kCancelled || *flag == 0) throw;
      RunSignalHandlers(error);
      if (stop != nullptr && stop->is_on()) throw Error(Code::kFailed, StrCat(kStopped, ": ", error.what()));
      // A second attempt might read what the first has written.
      if (WritesToAnInput(inputs, outputs)) throw Error(Code::kFailed, error.what());
      if (time_limit_seconds == 0) continue;
      options.time_limit_seconds = time_limit_seconds - std::chrono::duration<double>(Clock::now() - start).count();
      if (options.time_limit_seconds <= 0) throw;
    }
  }
}

}  // namespace

nb::list RunSession(const Session& session, const nb::list& inputs, double time_limit_seconds) {
  Tensors given(inputs.size());
  BorrowInputs(session, inputs, given);
  Tensors results(session.output_count());
  RunUntilDone(session, {sizeof(MortiseRunOptions), nullptr, time_limit_seconds}, nullptr, given, results);
  nb::list outputs;
  for (size_t i = 0; i < results.size(); ++i) outputs.append(results.Take(i));
  return outputs;
}

nb::list RunSessionWith(const Session& session, const nb::list& inputs, double time_limit_seconds, const State* state,
                        const nb::list& targets, StopSwitch* stop) {
  Tensors given(inputs.size());
  BorrowInputs(session, inputs, given);
  Tensors results(targets.size());
  std::vector<const char*> places(results.size());
  std::vector<uint8_t> skipped(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const nb::object target = targets[i];
    if (nb::isinstance<nb::str>(target)) {
      places[i] = nb::cast<const char*>(target);
    } else if (target.is(nb::ellipsis())) {
      skipped[i] = 1;
    } else if (!target.is_none()) {
      results.BorrowTarget(i, target, &session.output(i));
    }
  }
  const MortiseRunOptions options{.struct_size = sizeof options,
                                  .time_limit_seconds = time_limit_seconds,
                                  .state = state != nullptr ? state->get() : nullptr,
                                  .output_places = places.data(),
                                  .skipped_outputs = skipped.data()};
  RunUntilDone(session, options, stop, given, results);
  nb::list outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    const nb::object target = targets[i];
    // Strings, sequences and maps have no tensor in Python, even where "host" is asked for.
    if (places[i] != nullptr && IsTensorOfNumbers(results.data()[i])) {
      outputs.append(session.Adopt(results.Release(i)));
    } else {
      outputs.append(places[i] != nullptr || target.is_none() ? results.Take(i) : target);
    }
  }
  return outputs;
}

}  // namespace mortise::python
