#include "tools/new_plugin/operator_code.hpp"

#include <format>
#include <ranges>

namespace mortise::cli {
namespace {

template <class... Parts>
void AddLine(std::string& code, std::format_string<const Parts&...> format, const Parts&... parts) {
  if (!code.empty()) code += '\n';
  code += std::format(format, parts...);
}

struct AttributeSpelling {
  const char* cpp_enum;
  const char* cpp_type;
  const char* cpp_getter;
  const char* c_enum;
  const char* c_element;
};

AttributeSpelling SpellAttribute(MortiseAttributeType type) {
  switch (type) {
    case MORTISE_ATTRIBUTE_FLOAT:
      return {"kFloat32", "float", "FloatAttr", "FLOAT", "float"};
    case MORTISE_ATTRIBUTE_INT:
      return {"kInt64", "int64_t", "IntAttr", "INT", "int64_t"};
    case MORTISE_ATTRIBUTE_STRING:
      return {"kString", "std::string_view", "StringAttr", "STRING", "Text"};
    case MORTISE_ATTRIBUTE_FLOATS:
      return {"kFloat32", "Span<const float>", "FloatsAttr", "FLOATS", "float"};
    case MORTISE_ATTRIBUTE_STRINGS:
      return {"kString", "std::vector<std::string_view>", "StringsAttr", "STRINGS", "Text"};
    default:
      return {"kInt64", "Span<const int64_t>", "IntsAttr", type == MORTISE_ATTRIBUTE_INTS ? "INTS" : "TENSOR",
              "int64_t"};
  }
}

std::string CountRefusal(const Signature& signature) {
  return std::format("the node has more operands than the {} in and {} out that are implemented",
                     signature.inputs.size(), signature.outputs.size());
}

void AddCppOperand(const OperandVariable& operand, size_t index, bool is_input, Fields& code) {
  const TypeSpelling& spelling = SpellingOf(operand.type);
  const std::string value = std::format("{}({})", is_input ? "Input" : "Output", index);
  AddLine(code["CHECKS"], R"(Expect("{} {}", node.{}, DataType::{});)", is_input ? "input" : "output", index, value,
          spelling.cpp_enum);
  if (operand.variable.empty()) return;
  AddLine(code["VARIABLES"], "const Span<{0}{1}> {2} = context.{3}.{4}elements<{1}>();", is_input ? "const " : "",
          spelling.cpp_element, operand.variable, value, is_input ? "" : "mutable_");
  AddLine(code["VARIABLES"], "const Dims {}_dims = context.{}.dims();  // {} in the file", operand.variable, value,
          operand.shape);
}

void AddCppShapeRule(const OperandVariable& output, size_t index, std::string& code) {
  const char* type = SpellingOf(output.type).cpp_enum;
  if (output.shaped_like) {
    AddLine(code, "// The file declares {} just like input {}.", output.variable, *output.shaped_like);
    AddLine(code, "if (node.Input({0}).rank() >= 0) outputs.Set({1}, DataType::{2}, node.Input({0}).dims());",
            *output.shaped_like, index, type);
    return;
  }
  AddLine(code, "// TODO: replace the next line with outputs.Set({}, DataType::{}, Shape{{...}}), for {}.", index, type,
          output.shape);
  AddLine(code, R"(Fail("the shape of output {} is not written yet; see TODO in store.cpp");)", index);
}

void AddCOperand(const OperandVariable& operand, size_t index, bool is_input, Fields& code) {
  const TypeSpelling& spelling = SpellingOf(operand.type);
  const char* role = is_input ? "input" : "output";
  AddLine(code["CHECKS"], R"(if (!Has{}(node, {}, {})) return "{} {} must be {}";)", is_input ? "Input" : "Output",
          index, spelling.c_enum, role, index, operand.variable.empty() ? "left out" : NameOf(operand.type));
  if (operand.variable.empty()) return;
  const std::string value = std::format("launch->{}s[{}]", role, index);
  AddLine(code["VARIABLES"], "{}{}* {} = DataOf({});", is_input ? "const " : "", spelling.c_element, operand.variable,
          value);
  AddLine(code["VARIABLES"], "const int64_t* {}_dims = {}->dims; /* {} in the file */", operand.variable, value,
          operand.shape);
}

void AddCShapeRule(const OperandVariable& output, size_t index, std::string& code) {
  const char* type = SpellingOf(output.type).c_enum;
  if (output.shaped_like) {
    AddLine(code, "/* The file declares {} just like input {}. */", output.variable, *output.shaped_like);
    AddLine(code, "if (status == NULL) status = SetShapeLike(sink, {}, {}, node->inputs[{}]);", index, type,
            *output.shaped_like);
    return;
  }
  AddLine(code, "/* TODO: replace the next two lines, for {}, with", output.shape);
  AddLine(code, " * if (status == NULL) status = sink->set_output(sink->context, {}, {}, rank, dims); */", index, type);
  AddLine(code, R"(const char* todo{0} = "the shape of output {0} is not written yet; see TODO in store.c";)", index);
  AddLine(code, R"(if (status == NULL) status = MakeStatus(services, MORTISE_FAILED, "%s", todo{});)", index);
}

void AddCAttribute(const AttributeVariable& attribute, size_t index, Fields& code) {
  const AttributeSpelling spelling = SpellAttribute(attribute.type);
  const std::string& name = attribute.variable;
  const std::string note = attribute.note.empty() ? "" : std::format(" /* {} */", attribute.note);
  std::string& variables = code["VARIABLES"];
  AddLine(code["ATTRIBUTES"], R"({{"{}", MORTISE_ATTRIBUTE_{}}},)", EscapeForC(attribute.name), spelling.c_enum);
  if (attribute.type == MORTISE_ATTRIBUTE_STRING) {
    AddLine(variables, "const Text {} = TextOf(attributes[{}], 0);", name, index);
  } else if (attribute.type == MORTISE_ATTRIBUTE_STRINGS) {
    AddLine(variables, "const Attribute {} = attributes[{}]; /* Read each with TextOf. */", name, index);
  } else if (attribute.type == MORTISE_ATTRIBUTE_INT || attribute.type == MORTISE_ATTRIBUTE_FLOAT) {
    AddLine(variables, "const {0} {1} = *(const {0}*)attributes[{2}].data;{3}", spelling.c_element, name, index, note);
  } else {
    AddLine(variables, "const {}* {} = attributes[{}].data;{}", spelling.c_element, name, index, note);
    AddLine(variables, "const size_t {}_count = attributes[{}].count;", name, index);
  }
}

}  // namespace

Fields CppOperatorCode(const Signature& signature) {
  Fields code{{"SHAPE_RULE", ""}, {"ATTRIBUTES", ""}};
  AddLine(code["CHECKS"], "if (node.input_count() > {} || node.output_count() > {}) {{\n  return Refuse(\"{}\");\n}}",
          signature.inputs.size(), signature.outputs.size(), CountRefusal(signature));
  for (const auto& [index, input] : std::views::enumerate(signature.inputs)) AddCppOperand(input, index, true, code);
  for (const auto& [index, output] : std::views::enumerate(signature.outputs)) {
    AddCppOperand(output, index, false, code);
    if (output.has_open_shape) AddCppShapeRule(output, index, code["SHAPE_RULE"]);
  }
  std::string names;
  for (const AttributeVariable& attribute : signature.attributes) {
    const AttributeSpelling spelling = SpellAttribute(attribute.type);
    const std::string name = EscapeForC(attribute.name);
    AddLine(code["CHECKS"], R"(Expect("attribute '{0}'", node.Attr("{0}"), DataType::{1});)", name, spelling.cpp_enum);
    AddLine(code["VARIABLES"], R"(const {} {} = context.node().{}("{}");{}{})", spelling.cpp_type, attribute.variable,
            spelling.cpp_getter, name, attribute.note.empty() ? "" : "  // ", attribute.note);
    AddLine(names, R"(    "{}",)", name);
  }
  if (!names.empty()) AddLine(code["ATTRIBUTES"], "op.Attributes({{\n{}\n}});", names);
  return code;
}

Fields COperatorCode(const Signature& signature) {
  Fields code{{"SHAPE_RULE", ""}, {"ATTRIBUTES", ""}};
  AddLine(code["CHECKS"], "if (node->input_count > {} || node->output_count > {}) {{\n  return \"{}\";\n}}",
          signature.inputs.size(), signature.outputs.size(), CountRefusal(signature));
  for (const auto& [index, input] : std::views::enumerate(signature.inputs)) AddCOperand(input, index, true, code);
  for (const auto& [index, output] : std::views::enumerate(signature.outputs)) {
    AddCOperand(output, index, false, code);
    if (output.has_open_shape) AddCShapeRule(output, index, code["SHAPE_RULE"]);
  }
  for (const auto& [index, attribute] : std::views::enumerate(signature.attributes))
    AddCAttribute(attribute, index, code);
  return code;
}

}  // namespace mortise::cli
