// All that the host knows about one operator, in one place.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/attributes.hpp"
#include "ops/body.hpp"
#include "ops/bounds/rules.hpp"
#include "ops/inference.hpp"
#include "ops/work.hpp"

namespace mortise::host {

// The operands and attributes of an operator that libonnx does not know. ops/schema.cpp makes its schema from this.
struct Signature {
  struct AttributeWithoutDefault {
    std::string name;
    MortiseAttributeType type;
    bool is_required;
  };

  // Ports with spaces between them, such as "x:T bias?:T". "?" marks one that is optional, and "*" one or more. After
  // the colon comes a type parameter; a port without one takes any tensor.
  std::string_view inputs;
  std::string_view outputs;
  std::vector<std::pair<std::string_view, std::vector<DataType>>> type_parameters;
  Attributes defaults;
  std::vector<AttributeWithoutDefault> other_attributes;
  bool allows_unknown_attributes = false;
};

// How check-plugin makes nodes of an operator. Each is "ATTRIBUTES | INPUTS", or with "| OUTPUT COUNT" too.
// Attributes are in ONNX's text syntax, with ", " between them. Inputs are separated by spaces:
//   T[2,3]         random, of the data type being tried; f32, i64, i32, i8, u8 and bool name one
//   cT[2,3]        the same as a constant
//   i64[2]<4       from 0 up to 4;  T[2]+ is positive;  T[2]* is 32 times as large;  T[2]! takes every value of a byte
//   cT[7,5]/7      weights, scaled for sums of 7 terms
//   i64{1,2}       a constant list;  T(0.5) is a constant scalar
//   _              absent
// The checker varies each node by itself: its version and type, which inputs are constant or absent, its sizes, and
// those attributes of which the schema tells other valid values. Equal sizes in a node change together. Whatever turns
// out invalid is dropped, so one recipe can hold the forms of every version. The first node should be small and
// typical.
struct Recipe {
  std::vector<std::string_view> nodes;
  bool has_special_values = false;  // Whether the operator's meaning says what NaN and infinity give.
  // Where sizes depend on each other, the nodes have products of capital letters for them, as in T[N,G*C]. This gives
  // the letters that may vary their plainest values: "N=2, G=2, C=3".
  std::string_view sizes;
  // Each is a choice among alternatives with ";" between them, the plainest first. An alternative gives attributes, and
  // values for letters: "G=1; group=2, G=2; group=G, C=1".
  std::vector<std::string_view> settings;
  bool spreads_nan = false;  // Whether a row of NaN in the first input has one meaning, though NaN elsewhere has not.
  bool keeps_sizes = false;  // At other sizes, or with large values, right results may differ widely.
};

// What ONNX's own function body is built for, where it cannot cope with the node as it is. An input that is given
// another data type here is cast to it first.
struct BodyRequest {
  std::vector<ValueType> input_types;
  std::vector<std::string_view> hidden_attributes;
};

// Writes the operator in standard ones, and returns a value for each output. It throws kUnsupported for an input or
// attribute that it does not implement.
using Decomposer = Wires(const Operator& op, const Wires& inputs);

// A form that a version added, and that a kernel written for the one before would take for what it knows. New data
// types and attributes need none, since stores check those.
struct NewForm {
  int version;
  std::string_view description;
  bool (*is_used)(const Model& model, const Node& node);
};

// Only the name is required: libonnx supplies the schema, defaults, shape rule and function body of ONNX's operators.
struct OpDef {
  std::string_view type;
  Traits traits;
  std::optional<Signature> signature;
  // Without one, the schema's rule serves, or else the decomposition.
  ShapeRule* shape_rule = nullptr;
  Decomposer* decomposer = nullptr;
  void (*adapt_body)(BodyRequest& request) = nullptr;
  // Without one, nothing is proved about the ranges of its outputs, which is always safe.
  bounds::Rule* bounds_rule = nullptr;
  WorkRule* work_rule = nullptr;
  std::vector<Recipe> recipes;
  std::optional<NewForm> new_form;
};

// Spells an OpDef, as in Def("Relu").Bounds(bounds::SameShape).Cases({{"| T[3,7]"}}).
class Def {
 public:
  explicit Def(std::string_view type);
  Def(const Def&) = delete;
  Def& operator=(const Def&) = delete;
  ~Def();
  // NOLINTNEXTLINE(google-explicit-constructor): a list of definitions is written as a list of these.
  operator OpDef();

  Def& Is(Trait trait);
  Def& RunsOnHost(HostOp op);
  Def& Infer(ShapeRule* rule);
  Def& Decompose(Decomposer* decomposer);
  Def& AdaptBody(void (*adapt)(BodyRequest& request));
  Def& Bounds(bounds::Rule* rule);
  Def& Work(WorkRule* rule);
  Def& Cases(const Recipe& recipe);
  Def& Gains(const NewForm& form);

  // These fill in the Signature.
  Def& Ports(std::string_view inputs, std::string_view outputs);
  Def& Types(std::string_view parameter, std::vector<DataType> types);
  Def& Default(Attribute attribute);
  Def& Required(std::string attribute, MortiseAttributeType type);
  Def& Optional(std::string attribute, MortiseAttributeType type);
  Def& AllowUnknownAttributes();

 private:
  Signature& signature();

  OpDef def_;
};

using OpDefs = std::vector<OpDef>;

// Null if the operator has no definition of ours. Definitions live as long as the process.
const OpDef* FindOpDef(std::string_view domain, std::string_view type);

}  // namespace mortise::host
