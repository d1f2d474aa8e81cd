// Writes a decomposition as the body of an ONNX function, and infers each value's type as it goes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/attributes.hpp"
#include "graph/onnx/namespace.hpp"

namespace mortise::host {

// A body is written at this opset unless it needs a later one, since more stores implement the older versions.
inline constexpr int kDecompositionOpset = 22;

class Body;

// A value in a body, which must outlive it. A constant joins the body only when a node reads it.
struct Wire {
  Body* body = nullptr;  // Null for a literal.
  std::string name;
  ValueType type;
  std::optional<Tensor> constant;

  // False for an absent input.
  explicit operator bool() const { return type.is_known(); }
  DataType data_type() const { return type.data_type; }
  bool has_rank(size_t rank) const { return type.shape && type.shape->size() == rank; }
};

using Wires = std::vector<Wire>;

class Body {
 public:
  Body();
  ~Body();
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;

  // Raises the opset of the whole body, for an operator or a data type that came after kDecompositionOpset.
  void RequireOpset(int opset);

  Wire AddInput(ValueType type, std::optional<Tensor> constant);
  void AddOutput(const Wire& wire);
  // Throws kInvalidArgument if the shapes do not suit the operator, and kUnsupported if the data types do not.
  Wires AddNode(const std::string& type, const Wires& inputs, const Attributes& attributes, size_t output_count);

  // For messages.
  void NameLastNode(const std::string& name);

  const onnx::FunctionProto& function() const { return *function_; }

 private:
  std::string NewName();
  std::string NameOf(const Wire& wire);

  std::unique_ptr<onnx::FunctionProto> function_;
  size_t name_count_ = 0;
};

// A node with one output, in the body of its inputs.
Wire Op(const std::string& type, const Wires& inputs, const Attributes& attributes = {});

Wire CastTo(const Wire& x, DataType type);
// A scalar of x's type.
Wire ScalarLike(const Wire& x, double number);

}  // namespace mortise::host
