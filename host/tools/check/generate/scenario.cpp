#include "tools/check/generate/scenario.hpp"

#include <onnx/defs/parser.h>

#include <algorithm>
#include <ranges>

#include "compiler/infer.hpp"
#include "frontend/onnx_file.hpp"
#include "graph/elements.hpp"
#include "graph/onnx/protos.hpp"
#include "ops/operators.hpp"
#include "tools/numbers.hpp"

namespace mortise::host {
namespace {

int64_t NoLetters(char letter) { Throw(Code::kFailed, "a link has the size '", std::string(1, letter), "'"); }

double SizeOf(const InputSpec& spec) { return std::ranges::fold_left(spec.shape, 1.0, std::multiplies<double>()); }

// Writes the nodes and constants of a scenario. Its inputs are declared last, when all their shapes are known.
class GraphWriter {
 public:
  GraphWriter(const Scenario& scenario, const Sketch& first, const StoreSet& stores) : stores_(stores) {
    model_.set_ir_version(onnx::IR_VERSION);
    model_.add_opset_import()->set_version(first.domain.empty() ? first.opset : kNewestOpset);
    if (!first.domain.empty()) {
      onnx::OperatorSetIdProto& own = *model_.add_opset_import();
      own.set_domain(first.domain);
      own.set_version(first.opset);
    }
    graph().set_name(first.type);
    Write(first);
    subjects = std::move(written_);
    if (!scenario.twin) return;
    prefix_ = "twin_";
    sharing_ = scenario.sharing;
    first_weights_ = weights_;
    Write(*scenario.twin);
  }

  bool HasTheSameModelAs(const GraphWriter& other) const {
    return model_.SerializeAsString() == other.model_.SerializeAsString();
  }

  std::string Serialize(const std::vector<ValueType>& input_types) const {
    onnx::ModelProto model = model_;
    for (const auto& [input, type] : std::views::zip(inputs, input_types)) {
      onnx::ValueInfoProto& declared = *model.mutable_graph()->add_input();
      declared.set_name(input.first);
      *declared.mutable_type() = ToProto(type);
    }
    return model.SerializeAsString();
  }

  std::vector<ValueType> InputTypes() const {
    return {std::from_range, inputs | std::views::values | std::views::transform([](const InputSpec& spec) {
                               return ValueType{spec.type, spec.shape};
                             })};
  }

  std::vector<std::pair<std::string, InputSpec>> inputs;
  std::vector<std::string> subjects;

 private:
  struct Constant {
    std::string name;
    Tensor tensor;
  };

  onnx::GraphProto& graph() { return *model_.mutable_graph(); }

  void Write(const Sketch& sketch) {
    written_.clear();
    operand_count_ = 0;
    const bool is_quantized = !sketch.chain.empty() && sketch.chain[0]->role == Link::Role::kQuantized;
    std::vector<std::string> operands;
    for (const InputSpec& spec : sketch.inputs) {
      if (sketch.context == Context::kOneValueTwice && operands.size() == 1) {
        operands.push_back(operands[0]);
        continue;
      }
      const bool is_weights = &spec == WeightsOf(sketch);
      std::string name = is_quantized ? AddDequantized(sketch, spec, is_weights) : AddOperand(spec, is_weights);
      const bool is_passed_on =
          sketch.context == Context::kBetweenNodes && !spec.is_absent() && !spec.is_constant && !spec.listed;
      operands.push_back(is_passed_on ? PassOn(name) : name);
    }
    const std::vector<std::string> outputs =
        AddNode(sketch.domain, sketch.type, sketch.attributes, operands, sketch.output_count);
    written_.push_back(outputs[0]);
    std::vector<std::string> values{outputs[0]};
    for (const Link* link : sketch.chain) AddLink(*link, values);

    graph().add_output()->set_name(sketch.context == Context::kBetweenNodes ? PassOn(values.back()) : values.back());
    for (const std::string& other : outputs | std::views::drop(1)) graph().add_output()->set_name(other);
    if (sketch.context == Context::kFirstValueIsOutput) graph().add_output()->set_name(values[0]);
    if (sketch.context == Context::kLastValueIsOutput) graph().add_output()->set_name(values[values.size() - 2]);
    if (sketch.context == Context::kFirstValueIsRead) graph().add_output()->set_name(PassOn(values[0]));
  }

  void AddLink(const Link& link, std::vector<std::string>& values) {
    const std::string before = values.back();
    const ValueType type = TypeOf(before);
    if (!type.has_static_shape()) Reject("the shape before a link is not known");
    for (const std::string& text : Fields(link.After(*type.shape), "; ")) {
      const size_t space = text.find(' ');
      const NodeForm form(std::string_view(text).substr(space));
      std::vector<std::string> operands;
      operands.reserve(form.inputs.size());
      for (const std::string& input : form.inputs) {
        operands.push_back(input == "@"   ? values.back()
                           : input == "^" ? before
                                          : AddOperand(InputSpec::Parse(input, type.data_type, NoLetters), false));
      }
      values.push_back(AddNode("", text.substr(0, space), form.attributes, operands, 1)[0]);
      written_.push_back(values.back());
    }
  }

  // A node has the name of its first output.
  std::vector<std::string> AddNode(const std::string& domain, const std::string& type,
                                   const std::vector<std::string>& attributes, const std::vector<std::string>& operands,
                                   size_t output_count) {
    const std::string name = StrCat("y", graph().node_size());
    const std::string listed = attributes.empty() ? "" : StrCat("<", Join(attributes, ", ", std::identity()), ">");
    onnx::NodeProto& node = *graph().add_node();
    const auto parsed = onnx::OnnxParser::Parse(node, StrCat(name, " = ", type, listed, "()"));
    if (!parsed.IsOK())
      Throw(Code::kFailed, "the attributes ", listed, " of a recipe cannot be read: ", parsed.ErrorMessage());
    node.set_name(name);
    node.set_domain(domain);
    for (const std::string& operand : operands) node.add_input(operand);
    for (size_t i = 1; i < output_count; ++i) node.add_output(StrCat(name, "_", i));
    return {std::from_range, node.output()};
  }

  // A copy by an operator that takes every type, and that few stores list.
  std::string PassOn(const std::string& value) {
    return AddNode("", "Where", {}, {AddConstant(Tensor::Scalar(DataType::kBool, true)), value, value}, 1)[0];
  }

  // Bytes in steps of a sixteenth, and a third input as a bias in the units of the sums.
  std::string AddDequantized(const Sketch& sketch, InputSpec spec, bool is_weights) {
    if (spec.type != DataType::kFloat32 || spec.listed) return AddOperand(spec, is_weights);
    const bool is_bias = operand_count_ == 2 && spec.is_constant;
    const double scale = is_bias ? sketch.inputs[0].scale() * sketch.inputs[1].scale() / 256 : spec.scale() / 16;
    spec.type = is_bias ? DataType::kInt32 : spec.is_constant ? DataType::kInt8 : DataType::kUint8;
    spec.marks = is_bias ? "!*" : "!";
    const Tensor zero_point = TensorOfNumbers(spec.type, {}, {spec.type == DataType::kUint8 ? 125.0 : 0.0});
    const std::string codes = AddOperand(spec, is_weights);
    const std::string step = AddConstant(Tensor::Scalar(DataType::kFloat32, static_cast<float>(scale)));
    return written_.emplace_back(AddNode("", "DequantizeLinear", {}, {codes, step, AddConstant(zero_point)}, 1)[0]);
  }

  std::string AddOperand(const InputSpec& spec, bool is_weights) {
    const size_t position = operand_count_++;
    if (spec.is_absent()) return "";
    if (SizeOf(spec) > kMostElementsInACase) Reject("it is too large");
    if (!spec.is_constant) return inputs.emplace_back(StrCat(prefix_, "x", position), spec).first;
    const Constant* shared = spec.listed ? nullptr : FindShared(spec, position, is_weights);
    if (shared != nullptr && (!is_weights || sharing_ != Sharing::kNearlyAll)) return shared->name;
    const Tensor tensor =
        shared != nullptr ? NearlyTheSame(shared->tensor) : spec.Make(graph().initializer_size() + 1000);
    const Constant constant{AddConstant(tensor), tensor};
    if (is_weights) weights_ = constant;
    if (prefix_.empty()) constants_[position] = constant;
    return constant.name;
  }

  const Constant* FindShared(const InputSpec& spec, size_t position, bool is_weights) const {
    if (prefix_.empty() || sharing_ == Sharing::kNothing) return nullptr;
    if (sharing_ == (is_weights ? Sharing::kAllButWeights : Sharing::kWeights)) return nullptr;
    const auto other = constants_.find(position);
    const Constant* found = is_weights ? &first_weights_ : other != constants_.end() ? &other->second : nullptr;
    return found != nullptr && found->tensor.type == ValueType{spec.type, spec.shape} ? found : nullptr;
  }

  static Tensor NearlyTheSame(const Tensor& tensor) {
    std::vector<double> numbers = DoublesOf(tensor);
    if (numbers.empty()) return tensor;
    const auto [least, most] = std::ranges::minmax(numbers);
    double& changed = numbers[numbers.size() * 4 / 5];
    changed = changed > (least + most) / 2 ? least : most;
    return TensorOfNumbers(tensor.data_type(), tensor.shape(), numbers);
  }

  std::string AddConstant(const Tensor& tensor) {
    const std::string name = StrCat("w", graph().initializer_size());
    (*graph().add_initializer() = ToProto(tensor)).set_name(name);
    return name;
  }

  ValueType TypeOf(const std::string& name) {
    const Model model = LoadOnnxBytes(Serialize(InputTypes()));
    TypeMap types;
    for (const Node& node : model.graph.nodes) {
      InferNode(model, stores_, node, types, [](ValueId /*id*/) { return nullptr; });
      if (node.name == name) return types[node.outputs[0]];
    }
    return {};
  }

  const StoreSet& stores_;
  onnx::ModelProto model_;
  std::string prefix_;  // Empty while the first node is written.
  Sharing sharing_ = Sharing::kNothing;
  size_t operand_count_ = 0;
  std::vector<std::string> written_;
  std::map<size_t, Constant> constants_;  // The first node's, by their position among its chain's operands.
  Constant weights_;
  Constant first_weights_;
};

}  // namespace

const InputSpec* WeightsOf(const Sketch& sketch) {
  const InputSpec* largest = nullptr;
  const auto size = [](const InputSpec& spec) { return std::pair(spec.shape.size(), ElementCount(spec.shape)); };
  for (const InputSpec& spec : sketch.inputs) {
    if (spec.is_constant && !spec.listed && (largest == nullptr || size(spec) > size(*largest))) largest = &spec;
  }
  return largest;
}

double LeastCostOf(const Sketch& sketch) {
  double elements = 0;
  for (const auto& [position, spec] : sketch.inputs | std::views::enumerate) {
    if (!spec.is_absent() && (position != 1 || sketch.context != Context::kOneValueTwice)) elements += SizeOf(spec);
  }
  return kOperationsForAnElement * elements;
}

std::string ToString(const Scenario& scenario) {
  constexpr std::array kSharing{"the same constants", "the same weights", "other weights", "constants of its own",
                                "weights that differ in one element"};
  std::string text = ToString(scenario.sketch);
  if (scenario.twin)
    text += StrCat("; and beside it, with ", kSharing[std::to_underlying(scenario.sharing)], ", ",
                   ToString(*scenario.twin));
  const auto shapes = [](const Sketch& sketch) {
    std::vector<InputSpec> variables = sketch.inputs;
    std::erase_if(variables, [](const InputSpec& input) { return input.is_constant; });
    return Join(variables, " and ", [](const InputSpec& input) { return mortise::ToString(input.shape); });
  };
  return scenario.later.empty() ? text
                                : StrCat(text, "; then in the same session ", Join(scenario.later, ", ", shapes));
}

Case BuildCase(const Scenario& scenario, const StoreSet& stores, size_t data_sets_per_shape) {
  const GraphWriter first(scenario, scenario.sketch, stores);
  Case test{.description = ToString(scenario), .subjects = first.subjects};
  std::vector<ValueType> declared = first.InputTypes();
  const auto add_data = [&](const GraphWriter& writer) {
    std::ranges::transform(declared, writer.InputTypes(), declared.begin(), CommonType);
    for (size_t i = 0; i < data_sets_per_shape; ++i) {
      Tensors& inputs = test.data.emplace_back().inputs;
      for (const auto& [name, spec] : writer.inputs) inputs.push_back(spec.Make(test.data.size() * 64 + inputs.size()));
    }
  };
  add_data(first);
  for (const Sketch& sketch : scenario.later) {
    try {
      if (const GraphWriter later(scenario, sketch, stores); later.HasTheSameModelAs(first)) add_data(later);
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidArgument) throw;
    }
  }
  for (ValueType& type : declared) {
    if (scenario.sketch.known == Known::kRanks) std::ranges::fill(*type.shape, MORTISE_UNKNOWN);
    if (scenario.sketch.known == Known::kNothing) type.shape.reset();
  }
  test.model = first.Serialize(declared);
  return test;
}

}  // namespace mortise::host
