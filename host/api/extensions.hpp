// What the API takes from tools/ and the single-op reader. The thin host links api/thin/ instead, which refuses these.
#pragma once

#include <filesystem>

#include "base/channel.hpp"
#include "graph/operator_facts.hpp"
#include "runtime/settings.hpp"

namespace mortise::host {

// Adds the observers and the tracer that the options ask for. `model` is a path, or empty.
void AddTools(Settings& settings, const std::filesystem::path& model, const Log& log);

Model LoadSingleOpFile(const std::filesystem::path& path, size_t entry, const Log& log);
// Of an entry that has been loaded.
OperatorFacts FactsOfSingleOpFile(const std::filesystem::path& path, size_t entry);

using WorkerJob = void(const Channel& host);
// Null if the tools have no job of that name for a worker process.
WorkerJob* FindToolJob(std::string_view name);

}  // namespace mortise::host
