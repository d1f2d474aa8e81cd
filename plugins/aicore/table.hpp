// The table of aicore's operators and fusions. Each file enters its own rows:
//
//   const Registration kPadRows([](Table& table) {
//     table.Add({.type = "Pad", .since = 11, .make = Make<Pad>, .attributes = {"mode"}, .check = CheckPad});
//   });
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "operation.hpp"

namespace mortise::aicore {

// Whether a matcher may take a node.
using Accepts = Pattern::Filter;
using Check = Status(Node node);
// Asks for the derived constants that no shape changes.
using Compile = void(Node node, const Settings& settings, const Writer& writer);

template <class T>
std::unique_ptr<Operation> Make(Node node, const Settings& settings) {
  return std::make_unique<T>(node, settings);
}

// Groups claim their nodes in this order. Of those in one turn that start at the same node, the largest wins.
enum class Turn {
  kWholeOperator,  // One that an exporter spelled out, such as attention or a norm.
  kChain,          // A heavy node and what it can do to its results on the way.
  kElementwise,    // Whatever is left.
};

struct Operator {
  const char* type;
  int since;  // Earlier versions mean something else.
  Factory* make;
  std::initializer_list<std::string> attributes{};  // A node with any other is refused.
  Check* check = nullptr;
  Compile* compile = nullptr;
  // Otherwise `check` is asked only of nodes whose operands are all float32.
  bool checks_types = false;
  const char* domain = "";
  // For a node with an axis whose size comes at launch. Its operation takes its sizes from the KernelContext, or it
  // throws a refusal. Without one, the node gets a task for each shape.
  Factory* make_for_lengths = nullptr;
  // Otherwise an input that arrives in a cache's format is shown as ND, and so is converted.
  bool reads_caches = false;
};

// A fusion. Compiled files and reports hold its type.
struct Group {
  const char* type;
  Factory* make;
  Compile* compile = nullptr;
  // A Pattern, or a function where no pattern can describe the group. It is shown the nodes that the store would take
  // alone, and those of operators that have no row.
  Op::Matcher matcher{};
  Turn turn = Turn::kChain;
  // As for an Operator.
  Factory* make_for_lengths = nullptr;
  bool reads_caches = false;
  // If set, only sessions whose products have this encoding claim it.
  std::optional<Encoding> only_in{};
};

class Table {
 public:
  struct Claimant {
    const char* type;
    Op::Matcher matcher;
    Turn turn;
    std::optional<Encoding> only_in;
  };

  // With every row that is registered.
  static const Table& Get();

  void Add(const Operator& row);
  void AddGroup(const Group& group);

  const std::vector<Op>& ops() const { return ops_; }
  // By turn, and then by type, so that the order in which files are linked does not matter.
  const std::vector<Claimant>& claimants() const { return claimants_; }

 private:
  std::vector<Op> ops_;
  std::vector<Claimant> claimants_;
};

class Registration {
 public:
  explicit Registration(void (*enter)(Table& table)) noexcept : enter_(enter), next_(std::exchange(first, this)) {}

 private:
  friend class Table;

  static inline const Registration* first = nullptr;

  void (*enter_)(Table& table);
  const Registration* next_;
};

class Session final : public StoreSession {
 public:
  Session(const Options& options, bool winograd);

  const Settings settings;
};

}  // namespace mortise::aicore
