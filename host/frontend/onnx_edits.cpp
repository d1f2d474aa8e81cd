#include "frontend/onnx_edits.hpp"

#include <algorithm>
#include <charconv>
#include <random>

#include "base/error.hpp"
#include "graph/attributes.hpp"
#include "graph/ge_names.hpp"
#include "graph/onnx/protos.hpp"
#include "ops/importer.hpp"
#include "ops/op_def.hpp"

namespace mortise::host {
namespace {

using DeclaredDim = onnx::TensorShapeProto::Dimension;

// `entry` is KEY=SIZE, and `has_key` says whether a dimension is one that it means.
void FixDeclaredDims(onnx::GraphProto& graph, const char* option, std::string_view entry,
                     bool (*has_key)(const DeclaredDim&, std::string_view)) {
  const size_t equals = entry.rfind('=');
  int64_t size = -1;
  const bool has_both = equals != 0 && equals != std::string_view::npos;
  if (!has_both || std::from_chars(entry.begin() + equals + 1, entry.end(), size).ptr != entry.end() || size < 0)
    Reject(option, " is '", entry, "'; wanted NAME=SIZE, with a size of 0 or more");
  for (onnx::ValueInfoProto& input : *graph.mutable_input()) {
    if (!input.type().tensor_type().has_shape()) continue;
    for (DeclaredDim& dim : *input.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim()) {
      if (!has_key(dim, entry.substr(0, equals))) continue;
      if (dim.has_dim_value() && dim.dim_value() >= 0 && dim.dim_value() != size)
        Reject(option, " is '", entry, "', but that dimension of input '", input.name(), "' is ", dim.dim_value());
      dim.set_dim_value(size);
    }
  }
}

// Exporters store a weight in any of these forms, and ONNX Runtime replaces each.
void ReplaceInitializers(onnx::GraphProto& graph, const Initializers& replacements) {
  const auto replace = [&](std::string name, onnx::TensorProto& tensor) {
    tensor = ToProto(replacements.at(name));
    tensor.set_name(std::move(name));
  };
  for (onnx::TensorProto& initializer : *graph.mutable_initializer()) {
    if (replacements.contains(initializer.name())) replace(initializer.name(), initializer);
  }
  for (int i = graph.sparse_initializer_size(); i-- > 0;) {
    const std::string& name = graph.sparse_initializer(i).values().name();
    if (!replacements.contains(name)) continue;
    replace(name, *graph.add_initializer());
    graph.mutable_sparse_initializer()->DeleteSubrange(i, 1);
  }
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) ReplaceInitializers(*attribute.mutable_g(), replacements);
    }
    const bool is_constant = node.op_type() == "Constant" && CanonicalDomain(node.domain()).empty();
    if (!is_constant || node.output_size() != 1 || !replacements.contains(node.output(0))) continue;
    node.clear_attribute();
    onnx::AttributeProto& value = *node.add_attribute();
    value.set_name("value");
    value.set_type(onnx::AttributeProto::TENSOR);
    replace(node.output(0), *value.mutable_t());
  }
}

// Each node gets a seed of its own, or all would draw the same numbers.
void SeedRandomNodes(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, std::mt19937_64& seeds) {
  for (onnx::NodeProto& node : nodes) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) SeedRandomNodes(*attribute.mutable_g()->mutable_node(), seeds);
    }
    const OpDef* def = FindOpDef(CanonicalDomain(node.domain()), node.op_type());
    const auto is_seed = [](const onnx::AttributeProto& attribute) { return attribute.name() == "seed"; };
    if (def == nullptr || !def->traits.Has(Trait::kRandom) || std::ranges::any_of(node.attribute(), is_seed)) continue;
    const auto seed = static_cast<int64_t>(seeds() >> 40);  // As many bits as a float holds.
    if (node.op_type() != "Dropout") {
      *node.add_attribute() = ToProto(FloatAttr("seed", static_cast<float>(seed)));
    } else if (node.input_size() == 3) {  // Only then can it be training, and only such versions have a seed.
      *node.add_attribute() = ToProto(IntAttr("seed", seed));
    }
  }
}

}  // namespace

const char* OnnxEdits::AnySet() const {
  if (!dim_sizes.empty()) return "dim_sizes";
  if (!denoted_dim_sizes.empty()) return "denoted_dim_sizes";
  if (!any_rank.empty()) return "any_rank";
  if (seed != 0) return "seed";
  if (!data_folder.empty()) return "data_folder";
  return initializers.empty() ? nullptr : "initializers";
}

void ApplyEdits(const OnnxEdits& edits, onnx::ModelProto& model) {
  onnx::GraphProto& graph = *model.mutable_graph();
  const auto has_name = [](const DeclaredDim& dim, std::string_view name) { return dim.dim_param() == name; };
  const auto has_denotation = [](const DeclaredDim& dim, std::string_view denotation) {
    return EqualIgnoringCase(dim.denotation(), denotation);
  };
  // A fixed dimension loses its name and keeps its denotation, so in this order a conflict between the two is seen.
  for (const std::string& entry : edits.dim_sizes) FixDeclaredDims(graph, "dim_sizes", entry, has_name);
  for (const std::string& entry : edits.denoted_dim_sizes)
    FixDeclaredDims(graph, "denoted_dim_sizes", entry, has_denotation);

  for (onnx::ValueInfoProto& input : *graph.mutable_input()) {
    if (input.type().has_tensor_type() && std::ranges::contains(edits.any_rank, input.name()))
      input.mutable_type()->mutable_tensor_type()->clear_shape();
  }
  if (!edits.initializers.empty()) ReplaceInitializers(graph, edits.initializers);
  if (edits.seed == 0) return;
  std::mt19937_64 seeds(edits.seed);
  SeedRandomNodes(*graph.mutable_node(), seeds);
  for (onnx::FunctionProto& function : *model.mutable_functions()) SeedRandomNodes(*function.mutable_node(), seeds);
}

}  // namespace mortise::host
