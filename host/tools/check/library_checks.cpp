#include "tools/check/library_checks.hpp"

#include <deque>

#include "base/error.hpp"
#include "base/files.hpp"
#include "frontend/onnx_file.hpp"
#include "registry/abi_node.hpp"
#include "registry/loading/elf.hpp"
#include "tools/check/generate/scenario.hpp"

namespace mortise::host {
namespace {

std::unique_ptr<StoreSet> OpenSessions(const std::shared_ptr<const Registry>& registry, const Bench& bench) {
  auto sessions = std::make_unique<StoreSet>(registry, std::vector<std::string>(), 2, 2, bench.precision);
  for (const Refusal& absent : sessions->absent()) {
    if (absent.store == bench.store) Throw(Code::kFailed, absent.reason);
  }
  return sessions;
}

}  // namespace

std::string CheckExports(const std::filesystem::path& library) {
  constexpr size_t kShown = 5;
  std::vector<std::string> names = DefinedSymbolsOf(ReadFile(library));
  // Older linkers add these to every library.
  for (const char* allowed : {MORTISE_ENTRY_POINT, "_init", "_fini", "_edata", "_end", "__bss_start"})
    std::erase(names, allowed);
  if (names.empty()) return "only " MORTISE_ENTRY_POINT " is exported";
  const size_t count = names.size();
  names.resize(std::min(count, kShown));
  Throw(Code::kFailed, "it exports ", count, " symbols besides the entry point, such as ",
        Join(names, ", ", std::identity()), "; build it with mortise_add_plugin(), which hides them");
}

std::string CheckOpTable(const Store& store) {
  for (const auto& [type, op] : store.ops()) {
    if (op.min_version > op.max_version || op.max_version < 1) {
      Throw(Code::kFailed, "it lists ", type, " from version ", op.min_version, " to ", op.max_version,
            ", which is none");
    }
    for (auto [row, end] = store.ops().equal_range(type); row != end; ++row) {
      const OpEntry& other = row->second;
      if (&other == &op || other.domain != op.domain || other.min_version > op.max_version ||
          op.min_version > other.max_version)
        continue;
      Throw(Code::kFailed, "it lists ", type, " twice for version ", std::max(op.min_version, other.min_version));
    }
  }
  if (store.ops().empty() && !store.fusion()) Throw(Code::kFailed, "it lists no operator and claims no groups");
  return StrCat(store.ops().size(), store.ops().size() == 1 ? " row" : " rows");
}

std::string CheckUnknownValues(const Bench& bench) {
  constexpr int32_t kFutureType = 1000;
  const std::unique_ptr<StoreSet> sessions = OpenSessions(bench.subject, bench);
  StoreSession& store = (*sessions)[sessions->Find(bench.store)];
  size_t asked = 0;
  for (const auto& [type, op] : store.store().ops()) {
    for (const CaseSpace& space : CaseSpace::Of(op.domain, type, &store.store())) {
      std::optional<Model> model;
      try {
        model = LoadOnnxBytes(BuildCase({space.SketchOf(space.PlainestRow()).value()}, *sessions, 0).model);
      } catch (const Error&) {
        continue;
      }
      AbiNode node(*model, model->graph.nodes[0]);
      for (MortiseValue& operand : node.operands()) operand.data_type = kFutureType;
      if (!store.CheckSupported(node.get()))
        Throw(Code::kFailed, "it accepts ", type, " in data type ", kFutureType, ", which it cannot know");
      ++asked;
    }
  }
  return StrCat("operators that refuse a data type of a later ABI: ", asked);
}

std::string CheckLifeCycle(const Bench& bench, const std::function<std::shared_ptr<const Registry>()>& load) {
  constexpr int kHosts = 3;
  constexpr int kSessions = 8;
  for (int host = 0; host < kHosts; ++host) {
    const std::shared_ptr<const Registry> registry =
        WithContext([] { return "in a second host of the process"; }, load);
    std::deque<std::unique_ptr<StoreSet>> overlapping;
    for (int session = 0; session < kSessions; ++session) {
      overlapping.push_back(OpenSessions(session % 2 == 0 ? registry : bench.subject, bench));
      if (overlapping.size() > 2) overlapping.pop_front();
    }
  }
  return StrCat(kHosts, " more hosts came and went, with ", kHosts * kSessions, " overlapping sessions");
}

}  // namespace mortise::host
