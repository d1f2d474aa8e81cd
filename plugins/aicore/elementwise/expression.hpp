// A graph of element-wise operations with broadcasting, from which a Program is made.
#pragma once

#include <utility>
#include <vector>

#include "mortise/node.hpp"
#include "simd/activation.hpp"
#include "simd/rows.hpp"

namespace mortise::aicore {

// One tensor of an expression.
struct Term {
  enum class Kind {
    kInput,     // The task's input at `position`.
    kScratch,   // The floats of the workspace from `position`.
    kConstant,  // One number.
    kFlags,     // The task's bool input at `position`, as zeros and ones.
    kActivation,
    kArithmetic,
  };

  bool is_input() const { return kind == Kind::kInput || kind == Kind::kFlags; }
  bool is_computed() const { return kind >= Kind::kFlags; }

  Kind kind;
  Shape dims{};
  size_t position = 0;
  float constant = 0;
  Activation activation{};
  Arithmetic arithmetic{};
  std::vector<size_t> operands{};  // Earlier terms.
};

// Whether an Expression can compute a node of this operator. The store's own check still decides on the node.
bool IsElementwise(Node node);

// The methods that add a term return its index.
class Expression {
 public:
  // `whole` is a group or a plain node.
  explicit Expression(Node whole);

  // An input of the whole, or a value that its element-wise members make.
  size_t Of(Value value);
  // Says what a member that is not element-wise makes.
  void Define(Value value, size_t term) { known_.emplace_back(value, term); }

  // An input of the whole, seen with other `dims`, which give each format the same order.
  size_t Input(Value value, Dims dims);
  // A tensor that the operation writes to the workspace before it runs the program.
  size_t Scratch(Dims dims);
  size_t Constant(float number);
  size_t Apply(const Activation& activation, size_t operand, Dims dims);
  size_t Apply(Arithmetic arithmetic, std::vector<size_t> operands, Dims dims);

  Node whole() const { return whole_; }
  const std::vector<Term>& terms() const { return terms_; }
  // In floats.
  size_t scratch_size() const { return scratch_size_; }

 private:
  size_t Add(Term term);
  Node MakerOf(Value value) const;
  size_t Lower(Node node);

  Node whole_;
  std::vector<Node> nodes_;
  std::vector<Term> terms_;
  std::vector<std::pair<Value, size_t>> known_;
  size_t scratch_size_ = 0;
};

}  // namespace mortise::aicore
