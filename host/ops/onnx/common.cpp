#include "ops/onnx/common.hpp"

namespace mortise::host {
namespace {

void ShowReshaped(Inference& node, size_t input, const Shape& shape) {
  const ValueType type{node.TypeOf(input)->data_type, shape};
  const Tensor* data = node.DataOf(input);
  if (data != nullptr && data->size() != ElementCount(shape)) return;
  node.ShowType(input, type);
  if (data != nullptr) node.ShowData(input, Tensor{type, data->data, data->byte_size});
}

}  // namespace

bool MayBeVectorOfOne(const Shape* shape) {
  return shape != nullptr && shape->size() == 1 && (shape->front() == 1 || shape->front() == MORTISE_UNKNOWN);
}

void ShowAsScalar(Inference& node, size_t input) {
  if (MayBeVectorOfOne(node.ShapeOf(input))) ShowReshaped(node, input, {});
}

void ShowAsVector(Inference& node, size_t input) {
  const Shape* shape = node.ShapeOf(input);
  if (shape == nullptr) return;
  if (shape->empty()) ShowReshaped(node, input, {1});
  const bool may_be_row = shape->size() == 2 && (shape->front() == 1 || shape->front() == MORTISE_UNKNOWN);
  if (may_be_row) ShowReshaped(node, input, {shape->back()});
}

}  // namespace mortise::host
