#include "graph/onnx/embed.hpp"

namespace mortise::host {
namespace {

void Embed(onnx::TensorProto& tensor, DataSource source) {
  if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
  tensor.set_raw_data(TakeTensor(tensor, source).bytes());
  tensor.clear_data_location();
  tensor.clear_external_data();
}

void Embed(onnx::SparseTensorProto& sparse, DataSource source) {
  Embed(*sparse.mutable_values(), source);
  Embed(*sparse.mutable_indices(), source);
}

void Embed(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, DataSource source) {
  for (onnx::NodeProto& node : nodes) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) EmbedExternalData(attribute, source);
  }
}

}  // namespace

void EmbedExternalData(onnx::AttributeProto& attribute, DataSource source) {
  if (attribute.has_t()) Embed(*attribute.mutable_t(), source);
  if (attribute.has_sparse_tensor()) Embed(*attribute.mutable_sparse_tensor(), source);
  if (!attribute.has_g()) return;
  onnx::GraphProto& graph = *attribute.mutable_g();
  for (onnx::TensorProto& tensor : *graph.mutable_initializer()) Embed(tensor, source);
  for (onnx::SparseTensorProto& sparse : *graph.mutable_sparse_initializer()) Embed(sparse, source);
  Embed(*graph.mutable_node(), source);
}

void EmbedExternalData(onnx::FunctionProto& function, DataSource source) {
  for (onnx::AttributeProto& fallback : *function.mutable_attribute_proto()) EmbedExternalData(fallback, source);
  Embed(*function.mutable_node(), source);
}

}  // namespace mortise::host
