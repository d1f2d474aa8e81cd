// The experimental operators that ONNX removed at opset 10, and that files from Caffe2, Keras and Core ML still have.
#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "ops/onnx/common.hpp"
#include "ops/onnx/unofficial.hpp"
#include "ops/wires.hpp"

namespace mortise::host {
namespace retired {
namespace {

// The schemas give some attributes no default, and do not require them either.
Wire Coefficient(const Operator& op, const Wire& x, std::string_view name) {
  if (op.Find(name) == nullptr) Reject("attribute '", name, "' is missing");
  return ScalarLike(x, op.Float(name, 0));
}

Wire Scaled(const Operator& op, const Wire& x, std::string_view name) {
  return Op("Mul", {x, Coefficient(op, x, name)});
}

// Its channels, height or width.
int64_t ImageDim(const Wire& x, size_t axis) {
  if (!x.type.shape) return MORTISE_UNKNOWN;
  if (!x.has_rank(4)) Reject("the input is ", ToString(x.type), "; wanted rank 4");
  return (*x.type.shape)[axis];
}

Wires Affine(const Operator& op, const Wires& inputs) {
  return {Op("Add", {Scaled(op, inputs[0], "alpha"), Coefficient(op, inputs[0], "beta")})};
}

Wires Scale(const Operator& op, const Wires& inputs) { return {Scaled(op, inputs[0], "scale")}; }

Wires ScaledTanh(const Operator& op, const Wires& inputs) {
  return {Scaled(op, Op("Tanh", {Scaled(op, inputs[0], "beta")}), "alpha")};
}

Wires ParametricSoftplus(const Operator& op, const Wires& inputs) {
  return {Scaled(op, Op("Softplus", {Scaled(op, inputs[0], "beta")}), "alpha")};
}

Wires DynamicSlice(const Operator& /*op*/, const Wires& inputs) { return {Op("Slice", inputs)}; }

Wires ImageScaler(const Operator& op, const Wires& inputs) {
  const int64_t channels = ImageDim(inputs[0], 1);
  const Tensor* biases = op.Find("bias");
  if (biases == nullptr) return Scale(op, inputs);
  const auto count = static_cast<int64_t>(biases->size());
  if (count == 0 || (channels >= 0 && channels != count))
    Reject("bias has ", count, " numbers; wanted one for each channel");
  // Add would broadcast a single channel, so an open number of them is checked by a Reshape.
  const Wire x = channels >= 0 ? inputs[0] : Op("Reshape", {inputs[0], ExtentList({0, count, 0, 0})});
  const Wire bias = ConstantBeside(x, Tensor::Of<float>(DataType::kFloat32, {count, 1, 1}, biases->elements<float>()));
  return {Op("Add", {Scaled(op, x, "scale"), CastTo(bias, x.data_type())})};
}

// `border` is left, top, right and bottom. `scale` is a height and a width, which replace the last two.
Wires Crop(const Operator& op, const Wires& inputs) {
  constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();
  const Span<const int64_t> border = op.Ints("border");
  const Span<const int64_t> size = op.Ints("scale");
  if (border.size() != 4 || std::ranges::any_of(border, [](int64_t n) { return n < 0 || n > kLargest; }))
    Reject("border is ", border, "; wanted 4 numbers from 0 to ", kLargest);
  if ((!size.empty() && size.size() != 2) || std::ranges::any_of(size, [](int64_t n) { return n < 1 || n > kLargest; }))
    Reject("scale is ", size, "; wanted a height and a width from 1 to ", kLargest);

  const Shape starts{border[1], border[0]};
  const Shape margins{border[3], border[2]};
  Extents firsts;
  Extents ends;
  for (const size_t i : {0, 1}) {
    const int64_t length = ImageDim(inputs[0], 2 + i);
    const int64_t needed = starts[i] + std::max(margins[i], size.empty() ? 0 : size[i]);
    const char* const side = i == 0 ? "height" : "width";
    if (length >= 0 && length < needed) Reject("the image's ", side, " is ", length, "; wanted at least ", needed);
    firsts.emplace_back(starts[i]);
    if (length < 0) {
      const Wire is_short = Op("Less", {ExtentOf(inputs[0], 2 + i).wire(), Extent(needed).wire()});
      firsts[i] = Extent(FailWhere(is_short, StrCat("wanted a ", side, " of at least ", needed), firsts[i].wire()));
    }
    const int64_t to_margin = margins[i] > 0 ? -margins[i] : std::numeric_limits<int64_t>::max();
    ends.emplace_back(size.empty() ? to_margin : starts[i] + size[i]);
  }
  const Wire y = Op("Slice", {inputs[0], ExtentList(firsts), ExtentList(ends), ExtentList({2, 3})});
  return {size.empty() || y.type.has_static_shape() ? y : ReshapeAfter(y, 2, {size[0], size[1]})};
}

}  // namespace
}  // namespace retired

bool IsRetired(std::string_view type, int opset) {
  static const OpDefs all = RetiredOps();
  return opset >= 10 && std::ranges::contains(all, type, &OpDef::type);
}

OpDefs RetiredOps() {
  using enum DataType;
  const std::vector floats{kFloat16, kFloat32, kFloat64};
  const Recipe curve{{"alpha=1.5, beta=0.75 | T[3,7]", "alpha=-2.0, beta=0.5 | T[2,3,67]"}};
  return {
      Def("Affine")
          .Ports("X:T", "Y:T")
          .Types("T", floats)
          .Default(FloatAttr("alpha", 1))
          .Default(FloatAttr("beta", 0))
          .Decompose(retired::Affine)
          .Cases(AnyShapeCases()),
      Def("Crop")
          .Ports("input:T", "output:T")
          .Types("T", floats)
          .Optional("border", MORTISE_ATTRIBUTE_INTS)
          .Optional("scale", MORTISE_ATTRIBUTE_INTS)
          .Decompose(retired::Crop)
          .Cases({{"border=[1,2,0,1] | T[2,3,7,5]", "border=[2,1,0,0], scale=[4,3] | T[1,3,7,6]"}}),
      Def("DynamicSlice")
          .Ports("data:T starts:Tind ends:Tind axes?:Tind", "output:T")
          .Types("T", {kUint8, kUint16, kUint32, kUint64, kInt8, kInt16, kInt32, kInt64, kFloat16, kFloat32, kFloat64,
                       kString, kBool, kComplex64, kComplex128})
          .Types("Tind", {kInt32, kInt64})
          .Decompose(retired::DynamicSlice)
          .Cases({{"| T[4,7] i64{1,2} i64{3,-1}", "| T[2,3,9] i64{-5} i64{99} i64{2}"}}),
      Def("ImageScaler")
          .Ports("input:T", "output:T")
          .Types("T", floats)
          .Default(FloatAttr("scale", 1))
          .Optional("bias", MORTISE_ATTRIBUTE_FLOATS)
          .Decompose(retired::ImageScaler)
          .Cases({{"bias=[1.0,-2.5,0.25] | T[2,3,5,7]"}}),
      Def("ParametricSoftplus")
          .Ports("X:T", "Y:T")
          .Types("T", floats)
          .Optional("alpha", MORTISE_ATTRIBUTE_FLOAT)
          .Optional("beta", MORTISE_ATTRIBUTE_FLOAT)
          .Decompose(retired::ParametricSoftplus)
          .Is(Trait::kSaturates)
          .Cases(curve),
      Def("Scale")
          .Ports("input:T", "output:T")
          .Types("T", floats)
          .Default(FloatAttr("scale", 1))
          .Decompose(retired::Scale)
          .Cases(AnyShapeCases()),
      Def("ScaledTanh")
          .Ports("input:T", "output:T")
          .Types("T", floats)
          .Optional("alpha", MORTISE_ATTRIBUTE_FLOAT)
          .Optional("beta", MORTISE_ATTRIBUTE_FLOAT)
          .Decompose(retired::ScaledTanh)
          .Is(Trait::kSaturates)
          .Cases(curve),
  };
}

}  // namespace mortise::host
