// The interface that every operator of aicore implements.
#pragma once

#include <memory>
#include <vector>

#include "mortise/kernel.hpp"
#include "mortise/pattern.hpp"
#include "simd/encoding.hpp"

namespace mortise::aicore {

// What an operation depends on besides its node. They are saved with the task, since its workspace was sized by them.
struct Settings {
  uint32_t threads;
  uint32_t winograd;
  Encoding encoding;  // Of float32 operands in matrix products.
};

// One node at concrete shapes, with at least one output that is not empty. The same factory builds it twice, and both
// objects must make the same choices. The first is for planning, when the inputs have the formats that they arrive in.
// The second is for the loaded task, when they have the formats that Plan chose.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual void Plan(const RunningParam& param) const = 0;
  // Takes the derived constants.
  virtual void Load(const std::vector<Value>& /*constants*/) {}
  // May be called from several threads at once.
  virtual void Run(const KernelContext& context) const = 0;
  // A kernel that does what Run does without this object, or null. For a tiny tensor, following pointers to this object
  // costs more than the arithmetic, whereas std::function stores a closure of up to two words in place.
  virtual Kernel AsSmallKernel() const { return nullptr; }
};

using Factory = std::unique_ptr<Operation>(Node node, const Settings& settings);

inline void ReportEncoding(const RunningParam& param, Encoding encoding) {
  if (encoding == Encoding::kBFloat16) param.SetComputeType(DataType::kBFloat16);
}

inline const float* InputData(const KernelContext& context, size_t index) {
  const Value value = context.Input(index);
  return value ? value.data<float>() : nullptr;
}
inline float* OutputData(const KernelContext& context, size_t index = 0) {
  return context.Output(index).mutable_data<float>();
}

// The position of an input that is absent, or is made inside the group.
inline constexpr size_t kNoInput = Match::kNoInput;

// The position among the operands of `node` of an input of `member`, which is the node itself or part of its group.
inline size_t OperandPosition(Node node, Node member, size_t input) {
  if (!member.Input(input)) return kNoInput;
  return node == member ? input : node.FindInput(member.Input(input)).value_or(kNoInput);
}

// For a node with two inputs, the one that is not `one`.
inline Value OtherInput(Node node, Value one) { return node.Input(node.Input(0) == one ? 1 : 0); }

inline bool IsScalarConstant(Value value) {
  return value.is_constant() && value.type() == DataType::kFloat32 && value.rank() <= 1 && value.size() == 1;
}

}  // namespace mortise::aicore
