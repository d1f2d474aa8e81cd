// A store may take a node and only later, when it compiles or plans it, answer kUnsupported. That is expected, so it is
// a value. A pass collects all that it meets, and the model is then placed once more, without those pairings.
#pragma once

#include <expected>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/error.hpp"
#include "graph/graph.hpp"
#include "registry/store_session.hpp"

namespace mortise::host {

struct LateRefusal {
  LateRefusal(const Node& refused, const StoreSession& store, std::string reason)
      : node(Describe(refused)),
        origins(refused.origins),
        of_group(refused.is_group()),
        refusal{store.name(), std::move(reason)} {}

  std::string node;
  std::vector<size_t> origins;
  bool of_group;
  Refusal refusal;
};

// As in "store 'npu' gave back node 'conv1' (Conv): the image is too large".
std::string Describe(const LateRefusal& late);

using LateRefusals = std::vector<LateRefusal>;

template <class T>
using OrRefusals = std::expected<T, LateRefusals>;

// The late refusals so far. That of a group leaves the store free to take its members one by one.
class Denials {
 public:
  // False if it adds nothing new.
  bool Add(const LateRefusal& late);
  // Null if the store may be asked.
  const std::string* Find(const std::string& store, const Node& node, bool in_group) const;

 private:
  std::map<std::tuple<std::string, size_t, bool>, std::string> reasons_;
};

// Runs a store's step for a node, and names both in any error.
template <class Body>
decltype(auto) OnStore(const Node& node, const StoreSession& store, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    ThrowFromStore(Describe(node), store.name(), error.code(), error.what());
  }
}

// The same for a step in which the store may still give the node back.
template <class Body>
std::expected<std::invoke_result_t<Body>, LateRefusal> TryOnStore(const Node& node, const StoreSession& store,
                                                                  const Body& body) {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Body>>) {
      body();
      return {};
    } else {
      return body();
    }
  } catch (const Error& error) {
    if (error.code() == Code::kUnsupported) return std::unexpected(LateRefusal(node, store, error.what()));
    ThrowFromStore(Describe(node), store.name(), error.code(), error.what());
  }
}

}  // namespace mortise::host
