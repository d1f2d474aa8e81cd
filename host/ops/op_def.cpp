#include "ops/op_def.hpp"

namespace mortise::host {

// Nothing here is inline, which keeps the long lists of definitions quick to compile.
Def::Def(std::string_view type) : def_{.type = type} {}

Def::~Def() = default;

Def::operator OpDef() { return std::move(def_); }

Def& Def::Is(Trait trait) {
  def_.traits.Add(trait);
  return *this;
}

Def& Def::RunsOnHost(HostOp op) {
  def_.traits.host_op = op;
  return *this;
}

Def& Def::Infer(ShapeRule* rule) {
  def_.shape_rule = rule;
  return *this;
}

Def& Def::Decompose(Decomposer* decomposer) {
  def_.decomposer = decomposer;
  return *this;
}

Def& Def::AdaptBody(void (*adapt)(BodyRequest& request)) {
  def_.adapt_body = adapt;
  return *this;
}

Def& Def::Bounds(bounds::Rule* rule) {
  def_.bounds_rule = rule;
  return *this;
}

Def& Def::Work(WorkRule* rule) {
  def_.work_rule = rule;
  return *this;
}

Def& Def::Gains(const NewForm& form) {
  def_.new_form = form;
  return *this;
}

Def& Def::Cases(const Recipe& recipe) {
  def_.recipes.push_back(recipe);
  return *this;
}

Def& Def::Ports(std::string_view inputs, std::string_view outputs) {
  signature().inputs = inputs;
  signature().outputs = outputs;
  return *this;
}

Def& Def::Types(std::string_view parameter, std::vector<DataType> types) {
  signature().type_parameters.emplace_back(parameter, std::move(types));
  return *this;
}

Def& Def::Default(Attribute attribute) {
  signature().defaults.push_back(std::move(attribute));
  return *this;
}

Def& Def::Required(std::string attribute, MortiseAttributeType type) {
  signature().other_attributes.push_back({std::move(attribute), type, true});
  return *this;
}

Def& Def::Optional(std::string attribute, MortiseAttributeType type) {
  signature().other_attributes.push_back({std::move(attribute), type, false});
  return *this;
}

Def& Def::AllowUnknownAttributes() {
  signature().allows_unknown_attributes = true;
  return *this;
}

Signature& Def::signature() { return def_.signature ? *def_.signature : def_.signature.emplace(); }

}  // namespace mortise::host
