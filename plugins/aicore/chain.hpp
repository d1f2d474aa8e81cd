// A chain is a main node, called the head, and the nodes that are fused with it. Those in brackets are optional:
// [Transpose of its weights] head [scaling and shifting of channels, or Cast and Mul] [Add of a bias] [Add of a
// residual] [activation].
#pragma once

#include <optional>
#include <vector>

#include "activation.hpp"
#include "affine.hpp"
#include "broadcast.hpp"
#include "operation.hpp"

namespace mortise::aicore {

// Whether adding `value` to the result of this MatMul or Gemm adds one number to each column, at every shape.
bool IsBiasOf(Node gemm, Value value);

// The parts of a group that fusion claimed. A node that is no group is a chain with only a head.
struct Chain {
  explicit Chain(Node whole) : Chain(whole, whole.Members()) {}
  Chain(Node whole, std::vector<Node> members);

  // The position among the node's operands of an input of the head.
  size_t Operand(size_t input) const {
    return input == 1 && transpose ? OperandPosition(node, transpose, 0) : OperandPosition(node, head, input);
  }

  Node node;
  Node head;
  Node transpose;
  Value weights;             // The head's second input, before any Transpose.
  std::vector<Node> affine;  // See affine.hpp. It includes a head that is a BatchNormalization.
  size_t scale = kNoInput;
  size_t bias = kNoInput;
  size_t residual = kNoInput;
  Activation activation;
};

// One chain for each convolution in a group. A plain Conv node gives one chain.
std::vector<Chain> ChainsOfConvolutions(Node whole);

// Where a head puts its results, and what it does to them on the way.
struct Destination {
  float* y;
  const float* addend;  // Laid out like y, or null.
  Activation activation;

  Destination Skip(size_t offset) const {
    return {y + offset, addend != nullptr ? addend + offset : nullptr, activation};
  }
  // Adds the addend to a range of y and applies the activation, for a head that wrote its results without them.
  void Finish(size_t begin, size_t end) const;
};

// The residual Add and the activation of a chain. The head's kernel normally applies both as it writes its results. But
// shapes may be unknown when nodes are fused, so the residual can turn out to need broadcasting. The head then writes
// to the workspace, and a second pass applies both.
class Epilogue {
 public:
  Epilogue(const Chain& chain, int32_t format, size_t threads);

  // The head gets `scratch_size` floats at the start of the workspace. `in_place` says that the head may write its
  // output over the residual.
  void Plan(const RunningParam& param, size_t scratch_size, bool in_place) const;

  template <class Head>
  void Run(const KernelContext& context, size_t scratch_size, const Head& head) const {
    const float* residual = InputData(context, residual_);
    if (!second_pass_) return head(Destination{OutputData(context), residual, activation_});
    float* plain = context.workspace_data<float>() + RoundUp(scratch_size, kCacheLineFloats);
    head(Destination{plain, nullptr, {}});
    second_pass_->Run(context.pool(), plain, residual, OutputData(context));
  }

 private:
  size_t residual_;
  Activation activation_;
  int32_t format_;
  size_t head_size_;
  bool head_reads_residual_;
  std::optional<Broadcast> second_pass_;
};

}  // namespace mortise::aicore
