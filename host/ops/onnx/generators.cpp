// Operators that make a tensor from nothing, or from a description of it.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "graph/narrow.hpp"
#include "ops/domains.hpp"
#include "ops/onnx/common.hpp"

namespace mortise::host {
namespace {

// Before opset 11 a negative index gives a row of off values, but libonnx's rule rejects it.
void InferOneHot(Inference& node) {
  node.ShowData(0, std::nullopt);
  node.ApplySchemaRule();
}

template <class T>
bool HasNoLength(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  const T step = delta.elements<T>()[0];
  return step == 0 || std::isnan((limit.elements<T>()[0] - start.elements<T>()[0]) / step);
}

// For floats, libonnx's rule makes an empty output of these, for which no kernel would run and report the error.
void CheckRange(const std::vector<Tensor>& scalars) {
  if (scalars[2].bytes().find_first_not_of('\0') == std::string_view::npos) Reject("delta is 0");
  const auto all_are = [&](DataType type) { return std::ranges::count(scalars, type, &Tensor::data_type) == 3; };
  if ((all_are(DataType::kFloat32) && HasNoLength<float>(scalars[0], scalars[1], scalars[2])) ||
      (all_are(DataType::kFloat64) && HasNoLength<double>(scalars[0], scalars[1], scalars[2]))) {
    Reject("delta is 0, or the number of steps is NaN");
  }
}

void InferRange(Inference& node) {
  std::vector<Tensor> scalars;
  for (size_t input = 0; input < 3; ++input) {
    const Tensor* data = node.DataOf(input);
    if (data == nullptr || data->size() != 1) continue;
    scalars.push_back(IsNarrow(data->type) ? ChangeWidth(*data, DataType::kFloat32) : *data);
  }
  if (scalars.size() == 3) CheckRange(scalars);
  InferWithScalars<0, 1, 2>(node);
}

}  // namespace

OpDefs GeneratorOps() {
  using enum Trait;
  return {
      Def("Bernoulli").Is(kRandom).Is(kDependsOnWidth).Bounds(bounds::SameShape),
      Def("Constant").Is(kConstant),
      Def("ConstantOfShape").Bounds(bounds::ConstantOfShape),
      Def("EyeLike").Bounds(bounds::SameShape).Cases(TriangleCases()),
      Def("Multinomial").Is(kRandom).Is(kDependsOnWidth).Bounds(bounds::GrowsWithFirstInput),
      Def("OneHot").Infer(InferOneHot).Bounds(bounds::GrowsWithSizesIn<1>).Cases({{"| i64[2,3]<4 i64(4) T[2]"}}),
      Def("RandomNormal").Is(kRandom).Is(kDependsOnWidth),
      Def("RandomNormalLike").Is(kRandom).Is(kDependsOnWidth).Bounds(bounds::SameShape),
      Def("RandomUniform").Is(kRandom).Is(kDependsOnWidth),
      Def("RandomUniformLike").Is(kRandom).Is(kDependsOnWidth).Bounds(bounds::SameShape),
      Def("Range").Infer(InferRange).Bounds(bounds::Range),
  };
}

}  // namespace mortise::host
