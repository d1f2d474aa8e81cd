#include "tools/check/cases.hpp"

#include <onnx/defs/parser.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <random>
#include <ranges>

#include "base/error.hpp"
#include "base/words.hpp"
#include "frontend/one_node.hpp"
#include "graph/onnx/protos.hpp"
#include "ops/op_def.hpp"
#include "ops/operators.hpp"
#include "ops/schema.hpp"
#include "tools/numbers.hpp"

namespace mortise::host {
namespace {

constexpr int kOldestOpset = 7;

enum class Twist { kNone, kSpecialValues, kUnknownRank };

// Sixteenths below 8 are exact in every float type, and small integers other than 0 neither overflow nor trap.
double RandomNumber(DataType type, std::string_view suffix, Twist twist, std::mt19937& engine) {
  if (suffix.starts_with('<')) return static_cast<double>(engine() % std::stoul(std::string(suffix.substr(1))));
  if (type == DataType::kBool) return static_cast<double>(engine() % 2);
  const bool is_float = std::string_view(NameOf(type)).contains("float");
  if (is_float && twist == Twist::kSpecialValues && engine() % 3 == 0) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return std::array{std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity, 0.0}[engine() % 4];
  }
  const bool is_negative = engine() % 2 == 0 && suffix != "+" && NameOf(type)[0] != 'u';
  const double magnitude =
      is_float ? static_cast<double>(1 + engine() % 127) / 16 : static_cast<double>(1 + engine() % 3);
  return (is_negative ? -magnitude : magnitude) * (suffix == "*" ? 32 : 1);
}

Tensor MakeInput(std::string_view spec, DataType tried, Twist twist, std::mt19937& engine) {
  static const std::map<std::string_view, DataType> named{{"f32", DataType::kFloat32}, {"i64", DataType::kInt64},
                                                          {"i32", DataType::kInt32},   {"i8", DataType::kInt8},
                                                          {"u8", DataType::kUint8},    {"bool", DataType::kBool}};
  const size_t open = spec.find_first_of("[{(");
  const size_t close = spec.find_first_of("]})");
  const DataType type = spec.starts_with('T') ? tried : named.at(spec.substr(0, open));
  std::vector<double> numbers;
  for (const std::string_view word : Words(spec.substr(open + 1, close - open - 1), ',')) {
    std::from_chars(word.begin(), word.end(), numbers.emplace_back());
  }
  if (spec[open] != '[')
    return TensorOfNumbers(type, spec[open] == '(' ? Shape() : Shape{std::ssize(numbers)}, numbers);
  const Shape shape(numbers.begin(), numbers.end());
  numbers.resize(ElementCount(shape));
  std::ranges::generate(numbers, [&] { return RandomNumber(type, spec.substr(close + 1), twist, engine); });
  return TensorOfNumbers(type, shape, numbers);
}

Case MakeCase(const OpVersion& op, DataType type, const std::string& text, Twist twist) {
  const auto& [domain, op_type, opset] = op;
  const std::vector<std::string_view> fields = Words(text, '|');
  const std::string attributes =
      fields[0].empty() ? "" : StrCat("<", fields[0].substr(0, fields[0].find_last_not_of(' ') + 1), ">");
  onnx::ModelProto model;
  model.set_ir_version(onnx::IR_VERSION);
  model.add_opset_import()->set_version(domain.empty() ? opset : kNewestOpset);
  if (!domain.empty()) {
    onnx::OperatorSetIdProto& own = *model.add_opset_import();
    own.set_domain(domain);
    own.set_version(opset);
  }
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.set_name(op_type);
  onnx::NodeProto& node = *graph.add_node();
  const auto parsed = onnx::OnnxParser::Parse(node, StrCat("y0 = ", op_type, attributes, "()"));
  if (!parsed.IsOK()) Throw(Code::kFailed, "the recipe '", text, "' cannot be read: ", parsed.ErrorMessage());
  node.set_domain(domain);
  for (int i = 1; fields.size() > 2 && i < std::stoi(std::string(fields[2])); ++i) node.add_output(StrCat("y", i));
  for (const std::string& output : node.output()) graph.add_output()->set_name(output);

  Case result;
  std::vector<std::string> shown;
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  for (std::string_view spec : Words(fields[1], ' ')) {
    if (spec.empty()) continue;
    const std::string name = spec == "_" ? "" : StrCat("x", node.input_size());
    node.add_input(name);
    shown.emplace_back("none");
    if (name.empty()) continue;
    const bool is_constant = spec.starts_with('c') || !spec.contains('[');
    if (spec.starts_with('c')) spec.remove_prefix(1);
    const Tensor tensor = MakeInput(spec, type, twist, engine);
    shown.back() = StrCat(is_constant ? "constant " : "", ToString(tensor.type));
    if (is_constant) {
      (*graph.add_initializer() = ToProto(tensor)).set_name(name);
      continue;
    }
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(name);
    *input.mutable_type() = ToProto(twist == Twist::kUnknownRank ? ValueType{tensor.data_type()} : tensor.type);
    result.inputs.push_back(tensor);
    result.other_inputs.push_back(MakeInput(spec, type, twist, engine));
  }
  result.model = model.SerializeAsString();
  result.description = StrCat(op_type, attributes, "(", Join(shown, ", ", std::identity()), ") at opset ", opset,
                              twist == Twist::kSpecialValues ? ", with NaN and infinity" : "",
                              twist == Twist::kUnknownRank ? ", with shapes known only when run" : "");
  return result;
}

// Settings other than the default, for each attribute of which the schema alone tells that they are valid.
std::vector<std::string> OtherSettings(const onnx::OpSchema& schema) {
  constexpr std::array kCounts{"group",      "block_size",    "output_dtype", "precision",
                               "stash_type", "training_mode", "spatial"};
  std::vector<std::string> settings;
  for (const auto& [name, attribute] : schema.attributes()) {
    const onnx::AttributeProto& fallback = attribute.default_value;
    if (name == "axis") {
      settings.insert(settings.end(), {"axis=0", "axis=1", "axis=-1"});
    } else if (fallback.has_f() && std::abs(fallback.f()) < 100) {
      settings.push_back(StrCat(name, "=", fallback.f() + 0.375F));
    } else if (fallback.has_i() && name == "p") {
      settings.emplace_back("p=1");
    } else if (fallback.has_i() && (fallback.i() == 0 || fallback.i() == 1) && !std::ranges::contains(kCounts, name)) {
      settings.push_back(StrCat(name, "=", 1 - fallback.i()));
    }
  }
  std::ranges::sort(settings);
  return settings;
}

}  // namespace

Case WithFollower(const Case& test, const std::string& op_type) {
  onnx::ModelProto model;
  static_cast<void>(model.ParseFromString(test.model));
  onnx::GraphProto& graph = *model.mutable_graph();
  onnx::NodeProto& follower = *graph.add_node();
  follower.set_op_type(op_type);
  follower.add_input(graph.output(0).name());
  follower.add_output("z");
  graph.mutable_output(0)->set_name("z");
  return {StrCat(test.description, ", followed by ", op_type), model.SerializeAsString(), test.inputs,
          test.other_inputs};
}

std::vector<OpVersion> VersionsToTry(const Store& store, const std::string& domain, const std::string& type) {
  std::vector<OpVersion> versions;
  const int oldest = domain.empty() ? kOldestOpset : 1;
  int opset = NewestOpsetOf(domain);
  while (const onnx::OpSchema* schema = opset >= oldest ? FindSchema(domain, type, opset) : nullptr) {
    if (store.Find({domain, type, schema->since_version()}) != nullptr)
      versions.push_back({domain, type, std::max(schema->since_version(), oldest)});
    opset = schema->since_version() - 1;
  }
  return versions;
}

std::vector<DataType> TypesToTry(const OpVersion& op) {
  using enum DataType;
  std::vector<DataType> types{kFloat32, kFloat16, kBFloat16, kFloat64, kInt32,  kInt64, kInt8,
                              kUint8,   kInt16,   kUint16,   kUint32,  kUint64, kBool};
  std::erase_if(types, [&](DataType type) {
    const std::string name = SchemaTypeName(type);
    return std::ranges::none_of(
        FindSchema(op.domain, op.type, op.opset)->typeConstraintParams(),
        [&](const auto& constraint) { return std::ranges::contains(constraint.allowed_type_strs, name); });
  });
  return types;
}

std::vector<Case> GenerateCases(const OpVersion& op, DataType type, bool just_one) {
  constexpr size_t kNodesWithOtherSettings = 2;
  const std::vector<std::string> settings = OtherSettings(*FindSchema(op.domain, op.type, op.opset));
  std::vector<Case> cases;
  const auto add = [&](std::string_view text, Twist twist = Twist::kNone) {
    cases.push_back(MakeCase(op, type, std::string(text), twist));
  };
  const OpDef* def = FindOpDef(op.domain, op.type);
  if (def == nullptr) return cases;
  for (const Recipe& recipe : def->recipes) {
    for (const std::string_view node : recipe.nodes | std::views::take(just_one ? 1 : recipe.nodes.size())) add(node);
    if (just_one) break;
    add(recipe.nodes[0], Twist::kUnknownRank);
    if (recipe.has_special_values) add(recipe.nodes[0], Twist::kSpecialValues);
    for (const std::string_view node : recipe.nodes | std::views::take(kNodesWithOtherSettings)) {
      for (const std::string& setting : settings) {
        if (!node.contains(setting.substr(0, setting.find('=') + 1)))
          add(StrCat(setting, node[0] == '|' ? " " : ", ", node));
      }
    }
  }
  return cases;
}

}  // namespace mortise::host
