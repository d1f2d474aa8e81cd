// The larger parts of requests and replies.
#pragma once

#include "registry/isolation/flat_nodes.hpp"
#include "registry/loading/snapshot.hpp"
#include "registry/store.hpp"

namespace mortise::host {

// What a worker needs to load a library.
struct LoadRequest {
  Snapshot library;
  std::map<std::string, StoreOptions> store_options;
  size_t threads;
  MortiseLogLevel log_level;

  auto fields(this auto& self) { return std::tie(self.library, self.store_options, self.threads, self.log_level); }
};

// What a store gave one writer. The constants are those that the host asked it to fill.
struct FlatWritten {
  std::string bytes;
  std::vector<std::string> constants;
  std::vector<uint64_t> released_inputs;

  auto fields(this auto& self) { return std::tie(self.bytes, self.constants, self.released_inputs); }
};

struct FlatParam {
  std::vector<MortiseInputParam> inputs;
  std::vector<MortiseOutputParam> outputs;
  MortiseRunningParam rest;

  auto fields(this auto& self) { return std::tie(self.inputs, self.outputs, self.rest); }
};

// A launch or, without a task, a copy. Outputs whose bytes travel with them go back in the reply, in order.
struct FlatWork {
  std::optional<uint64_t> task;
  uint64_t id = 0;
  bool is_on_stream = false;
  std::vector<FlatValue> inputs;
  std::vector<FlatValue> outputs;
  FlatValue workspace;

  auto fields(this auto& self) {
    return std::tie(self.task, self.id, self.is_on_stream, self.inputs, self.outputs, self.workspace);
  }
};

using FlatClaims = std::vector<std::pair<std::string, std::vector<size_t>>>;
// An output, its data type, and its shape if the rank is known.
using FlatTypes = std::vector<std::tuple<size_t, int32_t, std::optional<Shape>>>;

}  // namespace mortise::host
