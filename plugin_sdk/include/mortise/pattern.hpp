// A pattern of nodes with named parts. It is written once, and both claims a group and finds the parts again:
//
//   const Pattern kConvBlock =
//       Pattern("Conv").As("conv").Then(Optional(Pattern("Add").As("residual"))).Then(Pattern("Relu"));
//
//   Op::Group("ConvBlock", PrepareConvBlock).Matching(kConvBlock)   // A row of a KernelStore.
//   const Match match = kConvBlock.Read(setup.node);                // In PrepareConvBlock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mortise/abilities.hpp"

namespace mortise {

// The nodes that a pattern matched. It is a view, like the nodes.
class Match {
 public:
  // A position at which KernelContext::Input gives an absent value.
  static constexpr size_t kNoInput = SIZE_MAX;

  // Absent if that part is optional and not there. Of a part that has several nodes, the first.
  Node operator[](std::string_view name) const {
    const auto found = std::find_if(parts_.begin(), parts_.end(), [&](const auto& part) { return part.first == name; });
    return found != parts_.end() ? found->second : Node();
  }
  std::vector<Node> All(std::string_view name) const {
    std::vector<Node> nodes;
    for (const auto& [part, node] : parts_) {
      if (part == name) nodes.push_back(node);
    }
    return nodes;
  }
  // In the order matched.
  const std::vector<Node>& nodes() const { return nodes_; }

  bool Makes(Value value) const {
    const auto makes = [&](Node node) { return node.Output(0) == value; };
    return value && std::any_of(nodes_.begin(), nodes_.end(), makes);
  }
  // The first input of a node that comes from outside the match, as the residual of an Add does. Absent if none does.
  Value OtherInput(Node node) const {
    for (size_t i = 0; node && i < node.input_count(); ++i) {
      if (node.Input(i) && !Makes(node.Input(i))) return node.Input(i);
    }
    return {};
  }

  // After Pattern::Read: where a value, or an input of a part, is among the group's inputs. Otherwise kNoInput.
  size_t PositionOf(Value value) const { return whole_.FindInput(value).value_or(kNoInput); }
  size_t PositionOf(std::string_view name, size_t input) const {
    const Node node = (*this)[name];
    if (!node || !node.Input(input)) return kNoInput;
    // A node that is no group may have one value as two inputs, and a store may ask for each in another format.
    return node == whole_ ? input : PositionOf(node.Input(input));
  }

 private:
  friend class Pattern;

  Node whole_;
  std::vector<Node> nodes_;
  std::vector<std::pair<std::string, Node>> parts_;
};

// Only the last node's outputs are read outside a match, so a group hides nothing and closes no cycle. The first way to
// match is taken, and optional and repeated parts take all that they can. Each method returns a new pattern.
class Pattern {
 public:
  // It gets the node, and all that is matched up to and including it.
  using Condition = std::function<bool(Node, const Match&)>;
  using Filter = std::function<bool(Node)>;

  // One node of this type, or of any of these.
  explicit Pattern(const char* op_type, std::string domain = "") : Pattern({op_type}, std::move(domain)) {}
  explicit Pattern(std::initializer_list<const char*> op_types, std::string domain = "")
      : Pattern(Step([types = std::vector<std::string>(op_types.begin(), op_types.end()), domain = std::move(domain)](
                         Search& search, const Cursor& cursor, const Rest& rest) {
          const auto is_wanted = [&](Node node) {
            return node.domain() == domain && std::find(types.begin(), types.end(), node.op_type()) != types.end();
          };
          return search.TryNodes(cursor, is_wanted, rest);
        })) {}

  // Names its nodes, but not those that From adds.
  Pattern As(std::string name) const {
    return Pattern([inner = step_, name = std::move(name)](Search& search, const Cursor& cursor, const Rest& rest) {
      Match& match = search.match;
      const size_t first = match.nodes_.size();
      return inner(search, cursor, [&](const Cursor& after) {
        const size_t named = match.parts_.size();
        for (size_t i = first; i < match.nodes_.size(); ++i) {
          if (search.depths[i] == cursor.depth) match.parts_.emplace_back(name, match.nodes_[i]);
        }
        if (rest(after)) return true;
        match.parts_.resize(named);
        return false;
      });
    });
  }

  // A condition on its last node. Read asks again, so it may look only at what a loaded task keeps and no shape
  // changes: attributes, types, which inputs are constants, and their shapes and small values.
  Pattern If(Condition condition) const { return Provided(std::move(condition), /*when_reading=*/true); }
  // A condition that only decides whether to claim, and may look at anything. It must not tell two parts apart.
  Pattern OnlyWhen(Condition condition) const { return Provided(std::move(condition), /*when_reading=*/false); }

  // `next` reads this pattern's output once: as its first input, or as either if it is an Add, Mul, Max, Min or Sum.
  // Its other inputs come from outside the match.
  Pattern Then(const Pattern& next) const {
    return Pattern([first = step_, second = next.step_](Search& search, const Cursor& cursor, const Rest& rest) {
      return first(search, cursor, [&](const Cursor& between) { return second(search, between, rest); });
    });
  }
  // These two change that rule for this pattern's first node. A node that rejoins has as its other input the first
  // input of the node before it, as the Mul has in x * Sigmoid(x).
  Pattern AtAnyInput() const { return Entered(&Cursor::at_any_input); }
  Pattern Rejoining() const { return Entered(&Cursor::rejoins); }

  // An input of its last node is made by `source`, whose own Then goes on backwards along first inputs.
  Pattern From(size_t input, const Pattern& source) const {
    return Pattern([inner = step_, input, side = source.step_](Search& search, const Cursor& cursor, const Rest& rest) {
      const size_t before = search.match.nodes_.size();
      return inner(search, cursor, [&](const Cursor& after) {
        if (search.match.nodes_.size() == before) return rest(after);
        const Cursor backwards{after.node, Cursor::Way::kBefore, input, after.depth + 1};
        return side(search, backwards, [&](const Cursor& /*end*/) { return rest(after); });
      });
    });
  }

  Pattern Or(const Pattern& other) const {
    return Pattern([first = step_, second = other.step_](Search& search, const Cursor& cursor, const Rest& rest) {
      return first(search, cursor, rest) || second(search, cursor, rest);
    });
  }
  friend Pattern Optional(const Pattern& part);
  friend Pattern Repeated(const Pattern& part, size_t most);

  // The match that starts at `first`, among free nodes that `accepts` lets through.
  std::optional<Match> Find(const OfferedGraph& graph, Node first, const Filter& accepts = nullptr) const {
    Search search{graph, accepts};
    if (!step_(search, {first}, [&](const Cursor& end) { return search.HidesNothing(end.node); })) return std::nullopt;
    return std::move(search.match);
  }
  // For Op::Matching.
  std::vector<Node> operator()(const OfferedGraph& graph, Node first, const Filter& accepts) const {
    const std::optional<Match> match = Find(graph, first, accepts);
    return match ? match->nodes() : std::vector<Node>();
  }

  // The parts of a group that this pattern claimed. A plain node counts as a group of itself alone, so one kernel
  // serves an operator with and without its fusions. Throws if they do not match.
  Match Read(Node whole) const {
    const MortiseNode* const plain = &whole.abi();
    const MortiseGraph alone{sizeof alone, &plain, 1};
    const OfferedGraph graph(plain->body != nullptr ? plain->body : &alone, nullptr);
    for (const Node first : graph.nodes()) {
      Search search{graph, nullptr, /*is_reading=*/true};
      search.match.whole_ = whole;
      const auto has_all = [&](const Cursor& /*end*/) { return search.match.nodes_.size() == graph.nodes().size(); };
      if (step_(search, {first}, has_all)) return std::move(search.match);
    }
    Fail("its nodes do not match the pattern that reads them");
  }

 private:
  // Where the next node is looked for.
  struct Cursor {
    enum class Way { kAt, kAfter, kBefore };

    Node node;
    Way way = Way::kAt;
    size_t input = 0;  // For kBefore.
    int depth = 0;     // Of calls of From.
    bool at_any_input = false;
    bool rejoins = false;
  };

  // Matches all that comes later. If it fails, the caller backtracks.
  using Rest = std::function<bool(const Cursor&)>;

  struct Search {
    const OfferedGraph& graph;
    Filter accepts;
    bool is_reading = false;
    Match match{};
    std::vector<int> depths{};  // Of each node of the match.

    bool Has(Node node) const { return std::count(match.nodes_.begin(), match.nodes_.end(), node) > 0; }

    template <class Test>
    bool TryNodes(const Cursor& cursor, const Test& is_wanted, const Rest& rest) {
      if (cursor.way == Cursor::Way::kAt) return is_wanted(cursor.node) && Try(cursor.node, cursor, rest);
      const bool is_before = cursor.way == Cursor::Way::kBefore;
      const Value value = is_before ? cursor.node.Input(cursor.input) : cursor.node.Output(0);
      if (!value) return false;
      if (is_before) {
        const Node producer = graph.Producer(value);
        return producer && is_wanted(producer) && Try(producer, cursor, rest);
      }
      // One reader follows, and one may rejoin. Any more are outside the match.
      const std::vector<Node>& readers = graph.Consumers(value);
      return readers.size() <= 2 && std::any_of(readers.begin(), readers.end(), [&](Node reader) {
               return is_wanted(reader) && Follows(reader, cursor) && Try(reader, cursor, rest);
             });
    }

    bool Follows(Node reader, const Cursor& cursor) const {
      const size_t entry = *reader.FindInput(cursor.node.Output(0));
      const std::string_view type = reader.op_type();
      const bool commutes = type == "Add" || type == "Mul" || type == "Max" || type == "Min" || type == "Sum";
      if (entry > 0 && !commutes && !cursor.at_any_input) return false;
      if (cursor.rejoins) return reader.input_count() == 2 && reader.Input(1 - entry) == cursor.node.Input(0);
      for (size_t i = 0; i < reader.input_count(); ++i) {
        if (i != entry && match.Makes(reader.Input(i))) return false;
      }
      return true;
    }

    bool Try(Node node, const Cursor& cursor, const Rest& rest) {
      if (Has(node) || (!is_reading && !graph.IsFree(node)) || (accepts && !accepts(node))) return false;
      match.nodes_.push_back(node);
      depths.push_back(cursor.depth);
      if (rest({node, cursor.way == Cursor::Way::kBefore ? cursor.way : Cursor::Way::kAfter, 0, cursor.depth}))
        return true;
      match.nodes_.pop_back();
      depths.pop_back();
      return false;
    }

    bool HidesNothing(Node last) const {
      for (const Node node : match.nodes_) {
        for (size_t i = 0; node != last && i < node.output_count(); ++i) {
          const Value output = node.Output(i);
          if (!output) continue;
          const std::vector<Node>& readers = graph.Consumers(output);
          const auto is_inside = [&](Node reader) { return Has(reader); };
          if (output.is_visible() || !std::all_of(readers.begin(), readers.end(), is_inside)) return false;
        }
      }
      return !match.nodes_.empty();
    }
  };

  using Step = std::function<bool(Search&, const Cursor&, const Rest&)>;

  explicit Pattern(Step step) : step_(std::move(step)) {}

  Pattern Provided(Condition condition, bool when_reading) const {
    return Pattern([inner = step_, condition = std::move(condition), when_reading](Search& search, const Cursor& cursor,
                                                                                   const Rest& rest) {
      const size_t before = search.match.nodes_.size();
      return inner(search, cursor, [&](const Cursor& after) {
        const bool is_asked = search.match.nodes_.size() > before && (when_reading || !search.is_reading);
        return (!is_asked || condition(after.node, search.match)) && rest(after);
      });
    });
  }

  Pattern Entered(bool Cursor::* way) const {
    return Pattern([inner = step_, way](Search& search, Cursor cursor, const Rest& rest) {
      cursor.*way = true;
      return inner(search, cursor, [&](Cursor after) {
        after.*way = false;
        return rest(after);
      });
    });
  }

  // The depth of the search is that of the match, so a limit keeps an endless chain from using up the stack.
  static bool Repeat(const Step& step, size_t most, Search& search, const Cursor& cursor, const Rest& rest) {
    const size_t before = search.match.nodes_.size();
    const auto again = [&](const Cursor& after) {
      return search.match.nodes_.size() > before && Repeat(step, most - 1, search, after, rest);
    };
    return (most > 0 && step(search, cursor, again)) || rest(cursor);
  }

  Pattern AtMost(size_t times) const {
    return Pattern([inner = step_, times](Search& search, const Cursor& cursor, const Rest& rest) {
      return Repeat(inner, times, search, cursor, rest);
    });
  }

  Step step_;
};

inline Pattern Optional(const Pattern& part) { return part.AtMost(1); }
// From 0 to `most` times.
inline Pattern Repeated(const Pattern& part, size_t most = 32) { return part.AtMost(most); }

}  // namespace mortise
