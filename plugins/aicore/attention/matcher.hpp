// Finds attention that a model spells out:
//
//   MatMul(q, k) [scalar factor] [Add of a mask] Softmax [Where(IsNaN, 0)] MatMul(., v) [Transpose]
//
// and before q, k and v whatever can become strides or a factor. A Pattern cannot say this, since it goes backwards
// only along first inputs, and a factor may be either input of its Mul. So one matcher both claims a group and reads
// it.
#pragma once

#include <functional>
#include <vector>

#include "lengths/view.hpp"
#include "mortise/abilities.hpp"

namespace mortise::aicore {

struct AttentionMatch {
  // A value from outside the group, and the order of its view's axes as the products see them. Heads that the model
  // repeats need no mention, since the Attender repeats those of k and v that are too few.
  struct Operand {
    Value value;
    View::Axes order = View::kUnpermuted;
  };

  Operand q;
  Operand k;  // Transposed.
  Operand v;
  Value mask;
  View::Axes y_order = View::kUnpermuted;
  double operand_factor = 1;
  double score_factor = 1;
  bool zero_if_nan = false;
  Node first_product;
  Node softmax;
  Node second_product;
  std::vector<Node> members;
};

// The members of the group that starts at its first MatMul, if there is one.
std::vector<Node> ClaimAttention(const OfferedGraph& graph, Node first, const std::function<bool(Node)>& accepts);
// Throws a refusal if the shapes, which are now known, make it something else.
AttentionMatch ReadAttention(Node group);

}  // namespace mortise::aicore
