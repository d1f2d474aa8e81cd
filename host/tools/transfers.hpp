#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/session.hpp"

namespace mortise::host {

// A step that the host inserts between nodes.
struct Transfer {
  std::string value;
  std::string from;
  std::string to;
  size_t bytes;
  std::string store;  // That does it.
};

// How a task reads or writes a value.
struct StorageNames {
  std::string format;
  std::string space;
};

struct Transfers {
  std::shared_ptr<Executable> executable;  // Planning may have moved nodes, so explain this one.
  std::vector<Transfer> copies;            // Between memory spaces.
  std::vector<Transfer> conversions;       // Between formats.
  TypeMap types;                           // Of the values that the tasks use.
  std::map<std::pair<const Node*, ValueId>, StorageNames> storage;
};

// Those of the first planned segment, at the first gear, with open dimensions at their smallest. Constants are moved
// once and are not listed.
Transfers FindTransfers(Session& session);

}  // namespace mortise::host
