// Convolutions and pools. ONNX has them only in NCHW.
#include <algorithm>

#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/formats.hpp"
#include "ops/ascend/layouts.hpp"

namespace mortise::host::ascend {
namespace {

int32_t FormatOr(const SingleOpTensorDesc& desc, int32_t fallback) {
  return AxisLetters(desc.format).size() == 4 ? desc.format : fallback;
}

// AttrsForStores has made data_format the order of the image, and of the lists with an entry for each axis.
int32_t ImageFormat(const Call& call) { return call.Format("data_format"); }

Wire AsNchw(const Wire& x, int32_t format) { return Transposed(Reordered(x, format, kFormatNchw), {0, 1, 2, 3}); }
Wire Image(const Call& call) { return AsNchw(call.Number(Precision::kReal), ImageFormat(call)); }

Wires AsDeclared(const Call& call, const Wire& nchw) {
  return {Reordered(nchw, kFormatNchw, FormatOr(call.entry.outputs[0], ImageFormat(call)))};
}

Shape HeightAndWidth(const Call& call, std::string_view attribute) {
  const Shape& all = call.Ints(attribute, 4, 1);
  const std::string_view letters = AxisLetters(ImageFormat(call));
  return {all[letters.find('H')], all[letters.find('W')]};
}

// From top, bottom, left, right.
Attribute Pads(const Call& call, std::string_view attribute) {
  const Shape& pads = call.Ints(attribute, 4, 0);
  return IntsAttr("pads", {pads[0], pads[2], pads[1], pads[3]});
}

Wires Convolve(const Call& call, bool is_depthwise) {
  call.ExpectNoOffsets();
  Wires x = call.Promoted(3, Precision::kReal);
  x[0] = AsNchw(x[0], ImageFormat(call));
  x[1] = AsNchw(x[1], FormatOr(call.entry.inputs[1], ImageFormat(call) == kFormatNchw ? kFormatNchw : kFormatHwcn));
  const std::optional<int64_t> channels = DimOf(x[0], 1).single();
  const std::optional<int64_t> depth = DimOf(x[1], 1).single();

  int64_t groups = 0;
  if (!is_depthwise) {
    groups = call.Int("groups");
  } else if (depth > 1) {
    // As in TensorFlow, N is then the number of filters for each channel.
    groups = *depth;
    x[1] = Reshaped(Transposed(x[1], {1, 0, 2, 3}), {DimOf(x[1], 0) * groups, 1, DimsOf(x[1], 2)});
  } else if (channels && depth) {
    groups = *channels;
  } else {
    Throw(Code::kUnsupported, "it needs the number of channels to be fixed");
  }
  const std::optional<int64_t> wanted = (DimOf(x[1], 1) * groups).single();
  if (groups < 1 || (channels && wanted && channels != wanted) || DimOf(x[1], 0).single().value_or(0) % groups != 0) {
    Reject("in NCHW the image is ", ToString(x[0].type), " and the filter ", ToString(x[1].type),
           ", whose channels do not agree when groups is ", groups);
  }
  if (const Shape filters{DimOf(x[1], 0).single().value_or(MORTISE_UNKNOWN)};
      x[2] && !MayBeEqual(x[2].type.shape, filters)) {
    Reject("the bias has shape ", *x[2].type.shape, "; wanted ", filters);
  }
  return AsDeclared(call, Op("Conv", x,
                             {IntsAttr("strides", HeightAndWidth(call, "strides")), Pads(call, "pads"),
                              IntsAttr("dilations", HeightAndWidth(call, "dilations")), IntAttr("group", groups)}));
}

Attribute AutoPad(std::string_view mode) { return StringAttr("auto_pad", mode == "SAME" ? "SAME_UPPER" : "VALID"); }

Wires Pool(const Call& call, const char* op_type, Attributes attributes) {
  attributes.push_back(IntsAttr("kernel_shape", HeightAndWidth(call, "ksize")));
  attributes.push_back(IntsAttr("strides", HeightAndWidth(call, "strides")));
  return AsDeclared(call, Op(op_type, {Image(call)}, attributes));
}

}  // namespace

Wires Conv2D(const Call& call) { return Convolve(call, false); }
Wires DepthwiseConv2D(const Call& call) { return Convolve(call, true); }

// As in TensorFlow, an average leaves the padding out.
Wires AvgPool(const Call& call) {
  return Pool(call, "AveragePool", {AutoPad(call.Choice("padding", {"SAME", "VALID"}))});
}
Wires MaxPool(const Call& call) { return Pool(call, "MaxPool", {AutoPad(call.Choice("padding", {"SAME", "VALID"}))}); }

Wires MaxPoolV3(const Call& call) {
  if (call.Flag("global_pooling")) return AsDeclared(call, Op("GlobalMaxPool", {Image(call)}));
  const std::string_view mode = call.Choice("padding_mode", {"CALCULATED", "SAME", "VALID"});
  if (mode != "CALCULATED") return Pool(call, "MaxPool", {AutoPad(mode)});
  return Pool(call, "MaxPool", {Pads(call, "pads"), IntAttr("ceil_mode", call.Flag("ceil_mode") ? 1 : 0)});
}

// As in Caffe, an average counts the padding, and a ceil_mode of 0 rounds up.
Wires Pooling(const Call& call) {
  const int64_t mode = call.Int("mode");
  if (mode != 0 && mode != 1) Reject("attribute 'mode' is ", mode, "; wanted 0 for the maximum or 1 for the average");
  if (call.Flag("global_pooling")) {
    return AsDeclared(call, Op(mode == 0 ? "GlobalMaxPool" : "GlobalAveragePool", {Image(call)}));
  }
  const Shape& dilation = call.Ints("dilation", 4, 1);
  if (std::ranges::count(dilation, dilation[0]) != 4) {
    Throw(Code::kUnsupported, "dilation is ", dilation, "; only four equal entries are implemented");
  }
  Attributes attributes{IntsAttr("kernel_shape", call.Ints("window", 2, 1)),
                        IntsAttr("strides", call.Ints("stride", 2, 1)), Pads(call, "pad"),
                        IntsAttr("dilations", {dilation[0], dilation[0]}),
                        IntAttr("ceil_mode", call.Flag("ceil_mode") ? 0 : 1)};
  if (mode == 1) attributes.push_back(IntAttr("count_include_pad", 1));
  return AsDeclared(call, Op(mode == 0 ? "MaxPool" : "AveragePool", {Image(call)}, attributes));
}

}  // namespace mortise::host::ascend
