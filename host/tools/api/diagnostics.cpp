#include "mortise/diagnostics.h"

#include "api/handles.hpp"
#include "api/open.hpp"
#include "tools/compare/comparer.hpp"
#include "tools/dump/opened_dump.hpp"

using namespace mortise::host;

struct MortiseDump : OpenedDump {};

struct MortiseComparer {
  const Session& session;
  std::unique_ptr<Comparer> comparer;
};

MortiseStatus* MortiseDumpOpen(const MortiseHost* host, const char* path, MortiseDump** dump) {
  return Guarded([&] {
    MortiseDump*& result = NotNull(dump, "dump");
    result = new MortiseDump{OpenDump(NotNull(host, "host").registry(), &NotNull(path, "path"))};
  });
}

void MortiseDumpRelease(MortiseDump* dump) { delete dump; }

MortiseStatus* MortiseDumpReport(const MortiseDump* dump, char** json) {
  return Guarded([&] { NotNull(json, "json") = CopyText(NotNull(dump, "dump").report); });
}

MortiseStatus* MortiseDumpTensor(const MortiseDump* dump, size_t position, MortiseTensor** tensor) {
  return Guarded([&] {
    MortiseTensor*& result = NotNull(tensor, "tensor");
    const std::vector<Tensor>& tensors = NotNull(dump, "dump").tensors;
    if (position >= tensors.size()) Reject("position ", position, " is not below ", tensors.size());
    result = new MortiseTensor(tensors[position]);
  });
}

MortiseStatus* MortiseComparerCreate(MortiseSession* session, const MortiseCompareOptions* options,
                                     MortiseComparer** comparer) {
  return Guarded([&] {
    constexpr size_t kDefaultTopK = 5;
    MortiseComparer*& result = NotNull(comparer, "comparer");
    if (!SessionOf(session).settings().names("state").empty())
      Reject("a session with a state cannot be compared; open one without, and give the state as inputs");
    const MortiseCompareOptions given = ReadOptions(options);
    const auto number = [](const double* chosen) { return chosen != nullptr ? std::optional(*chosen) : std::nullopt; };
    const CompareOptions chosen{TextOf(given.store),
                                TextOf(given.reference),
                                {number(given.rtol), number(given.atol)},
                                given.top_k > 0 ? given.top_k : kDefaultTopK,
                                TextOf(given.failure_directory),
                                TextOf(given.against),
                                given.seed};
    if (chosen.store.empty() && chosen.against.empty())
      Reject("there is nothing to compare; give a store, or a folder of dumps");
    Session& base = *NotNull(session, "session").session;
    if (!chosen.store.empty()) base.registry()->RequireStore(chosen.store, "to compare");
    if (!chosen.reference.empty()) base.registry()->RequireStore(chosen.reference, "to compare with");
    result = new MortiseComparer{base, (chosen.against.empty() ? CompareWithStore : CompareWithDumps)(base, chosen)};
  });
}

void MortiseComparerRelease(MortiseComparer* comparer) { delete comparer; }

MortiseStatus* MortiseComparerAdd(MortiseComparer* comparer, const MortiseTensor* const* inputs, size_t input_count) {
  return Guarded([&] {
    const std::vector<Port>& ports = NotNull(comparer, "comparer").session.desc().inputs;
    CheckCount(static_cast<const void*>(inputs), input_count, ports, "inputs");
    std::vector<Tensor> tensors(input_count);
    for (size_t i = 0; i < input_count; ++i) {
      if (inputs[i] != nullptr) tensors[i] = inputs[i]->placed.OnHost();
    }
    comparer->comparer->Add(std::move(tensors));
  });
}

MortiseStatus* MortiseComparerReport(const MortiseComparer* comparer, char** json) {
  return Guarded([&] {
    Json report = NotNull(comparer, "comparer").comparer->Report();
    report["compared"] =
        std::ranges::count_if(report["nodes"], [](const Json& node) { return node["verdict"] != "unchecked"; });
    NotNull(json, "json") = CopyText(ToText(report));
  });
}
