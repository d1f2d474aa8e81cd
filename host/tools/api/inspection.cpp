// The calls of mortise.h that look into sessions and tensors, and that the thin host therefore lacks.
#include "api/open.hpp"
#include "frontend/input_shapes.hpp"
#include "tools/numbers.hpp"
#include "tools/profiler.hpp"
#include "tools/random_inputs.hpp"
#include "tools/reports.hpp"

using namespace mortise::host;

MortiseStatus* MortiseTensorCompare(const MortiseTensor* got, const MortiseTensor* wanted, double rtol, double atol,
                                    size_t* mismatches, size_t* count, char** description) {
  return Guarded([&] {
    const Comparison result =
        Compare(NotNull(got, "got").placed.OnHost(), NotNull(wanted, "wanted").placed.OnHost(), {rtol, atol});
    NotNull(mismatches, "mismatches") = result.mismatches;
    NotNull(count, "count") = result.count;
    NotNull(description, "description") = CopyText(result.description);
  });
}

MortiseStatus* MortiseSessionRandomInputs(const MortiseSession* session, const char* shapes, uint64_t seed,
                                          MortiseTensor** inputs, size_t input_count) {
  return Guarded([&] {
    std::vector<Port> ports = SessionOf(session).desc().inputs;
    CheckCount(static_cast<const void*>(inputs), input_count, ports, "inputs");
    ApplyInputShapes(shapes != nullptr ? shapes : "", ports);
    std::vector<Tensor> tensors(input_count);
    for (size_t i = 0; i < input_count; ++i) {
      if (inputs[i] != nullptr) tensors[i] = inputs[i]->placed.OnHost();
    }
    ChooseGear(SessionOf(session).desc().gears, tensors, ports);
    FillRandomInputs(ports, seed, tensors);
    std::vector<PlacedTensor> placed(input_count);
    for (size_t i = 0; i < input_count; ++i) placed[i].tensor = std::move(tensors[i]);
    HandOut(placed, inputs);
  });
}

MortiseStatus* MortiseSessionExplain(const MortiseSession* session, char** json) {
  return Guarded([&] { NotNull(json, "json") = CopyText(ExplainReport(SessionOf(session))); });
}

MortiseStatus* MortiseSessionStatistics(const MortiseSession* session, char** json) {
  return Guarded([&] { NotNull(json, "json") = CopyText(StatisticsReport(SessionOf(session))); });
}

MortiseStatus* MortiseSessionProfile(const MortiseSession* session, char** json) {
  return Guarded([&] {
    const auto* profiler = dynamic_cast<const Profiler*>(SessionOf(session).settings().tracer.get());
    if (profiler == nullptr) Reject("the session was not made with the option 'profile'");
    NotNull(json, "json") = CopyText(profiler->Report());
  });
}
