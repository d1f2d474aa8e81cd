#include "graph/narrow.hpp"

#include <algorithm>

#include "mortise/float16.hpp"

namespace mortise::host {
namespace {

template <class From, class To>
void ConvertElements(const Tensor& from, Tensor& to) {
  std::ranges::transform(from.elements<From>(), static_cast<To*>(to.data.get()),
                         [](From element) { return To(static_cast<float>(element)); });
}

}  // namespace

Tensor ChangeWidth(const Tensor& tensor, DataType to) {
  if (tensor.data_type() == to) return tensor;
  Tensor result = Tensor::Allocate(to, tensor.shape());
  if (to == DataType::kFloat16) ConvertElements<float, Float16>(tensor, result);
  if (to == DataType::kBFloat16) ConvertElements<float, BFloat16>(tensor, result);
  if (tensor.data_type() == DataType::kFloat16) ConvertElements<Float16, float>(tensor, result);
  if (tensor.data_type() == DataType::kBFloat16) ConvertElements<BFloat16, float>(tensor, result);
  return result;
}

ValueId Widened(Model& model, ValueId id) {
  if (id == kAbsent || !IsNarrow(model[id].type)) return id;
  Value& narrow = model[id];
  if (narrow.twin == kAbsent) {
    narrow.twin = model.AddValue(narrow.name);
    model[narrow.twin].twin = id;
  }
  Value& wide = model[narrow.twin];
  wide.type = {DataType::kFloat32, narrow.type.shape};
  wide.from_shapes = narrow.from_shapes;
  wide.is_visible = narrow.is_visible;
  if (narrow.constant && !wide.constant) wide.constant = ChangeWidth(*narrow.constant, DataType::kFloat32);
  return narrow.twin;
}

ValueId Declared(const Model& model, ValueId id) {
  return id == kAbsent || model[id].twin == kAbsent || IsNarrow(model[id].type) ? id : model[id].twin;
}

bool IsWidthConversion(const Model& model, const Node& node) {
  return node.Has(Trait::kCast) && model[node.inputs[0]].twin == node.outputs[0];
}

}  // namespace mortise::host
