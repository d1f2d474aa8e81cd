#include "tools/check/generate/links.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"
#include "tools/check/generate/form.hpp"

namespace mortise::host {
namespace {

using enum Link::Role;

// All are continuous, so that a rounding in the head stays small. $same is the whole shape, $last its last size, and $C
// its second. $per_channel broadcasts along that axis. $ones, $twos and $threes have one number for each later axis.
constexpr Link kLinks[] = {
    {"Relu", kActivation, "Relu | @"},
    {"Clip(0,6)", kActivation, "Clip | @ T(0) T(6)"},
    {"Clip(-2,3)", kActivation, "Clip | @ T(-2) T(3)"},
    {"Clip(max)", kActivation, "Clip | @ _ T(2)"},
    {"LeakyRelu", kActivation, "LeakyRelu | @"},
    {"LeakyRelu(alpha)", kActivation, "LeakyRelu alpha=1.25 | @"},
    {"PRelu", kActivation, "PRelu | @ cT[$per_channel]"},
    {"Sigmoid", kActivation, "Sigmoid | @"},
    {"Tanh", kActivation, "Tanh | @"},
    {"HardSigmoid", kActivation, "HardSigmoid alpha=0.25, beta=0.375 | @"},
    {"HardSwish", kActivation, "HardSwish | @"},
    {"Gelu", kActivation, "Gelu | @"},
    {"Gelu(tanh)", kActivation, "Gelu approximate=\"tanh\" | @"},
    {"Elu", kActivation, "Elu alpha=0.75 | @"},
    {"Softplus", kActivation, "Softplus | @"},
    {"Mish", kActivation, "Mish | @"},
    {"Erf", kActivation, "Erf | @"},
    {"Abs", kActivation, "Abs | @"},
    {"Neg", kActivation, "Neg | @"},
    {"Sigmoid, Mul(gate)", kActivation, "Sigmoid | @; Mul | ^ @"},
    {"HardSigmoid, Mul(gate)", kActivation, "HardSigmoid | @; Mul | @ ^"},

    {"BatchNormalization", kAffine, "BatchNormalization epsilon=0.25 | @ cT[$C] cT[$C] cT[$C] cT[$C]+"},
    {"Add(channels)", kAffine, "Add | @ cT[$per_channel]"},
    {"Add(columns)", kAffine, "Add | @ cT[$last]"},
    {"Add(columns first)", kAffine, "Add | cT[$last] @"},
    {"Add(scalar)", kAffine, "Add | @ cT[]"},
    {"Add(constant)", kAffine, "Add | @ cT[$same]"},
    {"Sub(channels)", kAffine, "Sub | @ cT[$per_channel]"},
    {"Sub(channels first)", kAffine, "Sub | cT[$per_channel] @"},
    {"Mul(channels)", kAffine, "Mul | cT[$per_channel] @"},
    {"Mul(columns)", kAffine, "Mul | @ cT[$last]"},
    {"Mul(scalar)", kAffine, "Mul | @ T(-0.75)"},
    {"Div(scalar)", kAffine, "Div | @ T(3)"},

    {"Add(residual)", kResidual, "Add | @ T[$same]"},
    {"Add(residual first)", kResidual, "Add | T[$same] @"},
    {"Add(broadcast)", kResidual, "Add | @ T[$per_channel]"},
    {"Add(itself)", kResidual, "Add | @ @"},
    {"Sub(residual first)", kResidual, "Sub | T[$same] @"},
    {"Mul(residual)", kResidual, "Mul | @ T[$same]"},
    {"Sum", kResidual, "Sum | @ T[$same]"},

    {"Identity", kOther, "Identity | @"},
    {"MaxPool", kOther, "MaxPool kernel_shape=[$twos], strides=[$twos] | @"},
    {"AveragePool", kOther, "AveragePool kernel_shape=[$twos] | @"},
    {"GlobalAveragePool", kOther, "GlobalAveragePool | @"},
    {"Softmax", kOther, "Softmax | @"},
    {"LayerNormalization", kOther, "LayerNormalization epsilon=0.25 | @ cT[$last] cT[$last]"},
    {"Transpose", kOther, "Transpose | @"},
    {"Flatten", kOther, "Flatten | @"},
    {"Conv(pointwise)", kOther, "Conv | @ cT[5,$C,$ones]/$C cT[5]"},
    {"Conv(depthwise)", kOther, "Conv group=$C, auto_pad=\"SAME_UPPER\" | @ cT[$C,1,$threes]/9 cT[$C]"},
    {"MatMul", kOther, "MatMul | @ cT[$last,5]/$last"},
    {"Softmax, MatMul", kOther, "Softmax | @; MatMul | @ T[$last,5]"},
    {"Mul(scalar), Add(mask), Softmax, MatMul", kOther,
     "Mul | @ T(0.125); Add | @ T[$last]; Softmax | @; MatMul | @ T[$last,5]"},
    {"Cast, Mul(scalar)", kOther, "Cast to=1 | @; Mul | @ f32(0.0078125)"},
    {"Cast, Mul(columns)", kOther, "Cast to=1 | @; Mul | @ cf32[$last]+/4096"},
    {"QuantizeLinear", kOther, "QuantizeLinear | @ T(0.1875) u8(120)"},

    {"QuantizeLinear(of dequantised inputs)", kQuantized, "QuantizeLinear | @ T(0.1875) u8(120)"},
};

}  // namespace

std::string Link::After(Dims dims) const {
  std::string text(nodes);
  const auto fill = [&](const char* word, size_t least_rank, const auto& sizes) {
    if (!text.contains(word)) return;
    if (dims.size() < least_rank) Reject(name, " cannot follow a value of shape ", dims);
    boost::replace_all(text, word, Join(sizes(), ",", std::identity()));
  };
  fill("$same", 0, [&] { return dims; });
  fill("$last", 1, [&] { return Shape{dims.back()}; });
  fill("$C", 2, [&] { return Shape{dims[1]}; });
  fill("$per_channel", 2, [&] {
    Shape shape(dims.size() - 1, 1);
    shape[0] = dims[1];
    return shape;
  });
  for (int64_t size = 1; const char* word : {"$ones", "$twos", "$threes"}) {
    fill(word, 3, [&] { return Shape(dims.size() - 2, size); });
    ++size;
  }
  return text;
}

std::span<const Link> Links() { return kLinks; }

std::string ToString(const Chain& chain) { return Join(chain, ", ", std::mem_fn(&Link::name)); }

std::string OperatorsOf(const Chain& chain) {
  return Join(chain, ", ", [](const Link* link) {
    const auto type_of = [](const std::string& node) { return node.substr(0, node.find(' ')); };
    return link->role == kQuantized ? std::string(link->name) : Join(Fields(link->nodes, "; "), ", ", type_of);
  });
}

}  // namespace mortise::host
