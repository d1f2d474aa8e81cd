// The operands and attributes of a single-op entry as a store receives them, each with a name for its variable.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mortise/single_op.hpp"

namespace mortise::cli {

struct TypeSpelling {
  DataType type;
  const char* cpp_enum;
  const char* cpp_element;
  const char* c_enum;
  const char* c_element;
};

// Throws for a type whose elements no pointer can address.
const TypeSpelling& SpellingOf(DataType type);

struct OperandVariable {
  std::string variable;  // Empty for an input that is left out. Its shape is in the same name with "_dims".
  DataType type;
  std::string shape;  // For comments.
  bool has_open_shape = false;
  std::optional<size_t> shaped_like{};  // The input that an open output is declared just like.
};

struct AttributeVariable {
  std::string name;
  std::string variable;  // In C, a list's length is in the same name with "_count".
  MortiseAttributeType type;
  std::string note{};
};

struct Signature {
  std::vector<OperandVariable> inputs;
  std::vector<OperandVariable> outputs;
  std::vector<AttributeVariable> attributes;
};

Signature SignatureOf(const SingleOpBuildParam& entry);

}  // namespace mortise::cli
