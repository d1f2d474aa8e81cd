// A chain is a main node, called the head, and the nodes that are fused with it. The file of each fusion puts its
// pattern together from the parts here, in activation.hpp and in affine.hpp.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "activation.hpp"
#include "affine.hpp"
#include "broadcast.hpp"
#include "operation.hpp"

namespace mortise::aicore {

// Whether adding `value` to the result of this MatMul or Gemm adds one number to each column, at every shape.
bool IsBiasOf(Node gemm, Value value);

// An Add of a constant for which IsBiasOf holds.
Pattern BiasAdd(const std::string& stage = "");
// An Add of a value from outside the chain that is not known to broadcast.
Pattern ResidualAdd(const std::string& stage = "");

// The parts of a group, each from the capture of its name. A node that is no group is a chain with only a head.
struct Chain {
  Chain(Node whole, const Pattern& pattern) : Chain(whole, pattern.Read(whole), "") {}
  // A group of several chains starts the names in each with another `stage`.
  Chain(Node whole, const Match& match, const std::string& stage);

  // The position among the node's operands of an input of the head, or of the node that the head reads it through.
  size_t Operand(size_t input) const;

  Node node;
  Node head;
  Node pad;                  // Of the head's first input.
  Node transpose;            // Of its second.
  Value weights;             // The head's second input, before any Transpose.
  std::vector<Node> affine;  // It includes a head that is a BatchNormalization.
  // These three are the positions among the node's operands of what those parts multiply by or add.
  size_t scale;
  size_t bias;
  size_t residual;
  Activation activation;
};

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
  std::optional<BinaryLoop> second_pass_;
};

}  // namespace mortise::aicore
