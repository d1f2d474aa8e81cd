// Convolutions and their transposes, in two or three dimensions.
#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/formats.hpp"
#include "ops/ascend/images.hpp"
#include "ops/ascend/prototypes.hpp"
#include "ops/operands.hpp"

namespace mortise::host::ascend {
namespace {

// The image and the filter with their channels first, and the bias.
Wires OperandsOfConvolution(const Call& call) {
  call.ExpectNoOffsets();
  const size_t filter = InputIndex(call.entry, "filter");
  Wires x =
      call.Promoted({call.inputs[ImageIndex(call.entry)], call.inputs[filter], call.Port("bias")}, Precision::kReal);
  // A filter in ND is as in PyTorch if the image has its channels first, and otherwise as in TensorFlow.
  const int32_t image = ImageFormat(call);
  const std::string_view letters = AxisLetters(image);
  const int32_t usual = letters.starts_with("NC") ? image : letters.size() == 5 ? ParseFormat("DHWCN") : kFormatHwcn;
  x[0] = AsChannelsFirst(x[0], image);
  x[1] = AsChannelsFirst(x[1], FormatOr(call.entry.inputs[filter], usual));
  return x;
}

// A filter's N are the channels that a convolution makes, and that its transpose takes. Returns those of the result.
Sizes CheckedChannels(const Wires& x, int64_t groups, bool is_transposed) {
  const Sizes of_all_groups = DimOf(x[1], 1) * groups;
  const Sizes filters = DimOf(x[1], 0);
  const std::optional<int64_t> given = DimOf(x[0], 1).single();
  const std::optional<int64_t> wanted = (is_transposed ? filters : of_all_groups).single();
  if (groups < 1 || (given && wanted && given != wanted) || filters.single().value_or(0) % groups != 0) {
    Reject("in ", x[0].has_rank(5) ? "NCDHW" : "NCHW", " the image is ", ToString(x[0].type), " and the filter ",
           ToString(x[1].type), ", whose channels do not agree when groups is ", groups);
  }
  const Sizes& made = is_transposed ? of_all_groups : filters;
  if (x[2]) RequireShape(x[2], "the bias", {made.single().value_or(MORTISE_UNKNOWN)});
  return made;
}

Attributes GeometryOf(const Call& call, const Shape& strides, int64_t groups) {
  return {IntsAttr("strides", strides), Pads(call, "pads"), IntsAttr("dilations", SpatialOf(call, "dilations")),
          IntAttr("group", groups)};
}

Wires Convolve(const Call& call, const Wires& x, int64_t groups) {
  CheckedChannels(x, groups, false);
  return AsDeclared(call, Op("Conv", x, GeometryOf(call, SpatialOf(call, "strides"), groups)));
}

// The size of the result, with its channels first.
Sizes InputSize(const Call& call) {
  const std::string_view letters = AxisLetters(ImageFormat(call));
  const Sizes given = call.InputOrAttr(InputIndex(call.entry, "input_size"), "input_size");
  ExpectLength(given, std::ssize(letters), "input_size");
  std::vector<Sizes> sizes;
  for (const char letter : {'N', 'C', 'D', 'H', 'W'}) {
    if (letters.contains(letter)) sizes.push_back(given.At(static_cast<int64_t>(letters.find(letter))));
  }
  return Chain(sizes);
}

// The spatial size of the smallest image that the convolution turns into one of x's size.
Sizes SmallestSource(const Call& call, const Wires& x, const Shape& strides) {
  const Shape dilations = SpatialOf(call, "dilations");
  const Shape& pads = call.Ints("pads", 2 * strides.size(), 0);
  std::vector<Sizes> sizes;
  for (int64_t i = 0; i < std::ssize(strides); ++i) {
    const Sizes extent = (DimOf(x[1], i + 2) - 1) * dilations[i] + 1;
    sizes.push_back((DimOf(x[0], i + 2) - 1) * strides[i] + extent - pads[2 * i] - pads[2 * i + 1]);
  }
  return Chain(sizes);
}

}  // namespace

Wires Convolution(const Call& call) { return Convolve(call, OperandsOfConvolution(call), call.Int("groups")); }

Wires DepthwiseConv2D(const Call& call) {
  Wires x = OperandsOfConvolution(call);
  const std::optional<int64_t> channels = DimOf(x[0], 1).single();
  const std::optional<int64_t> depth = DimOf(x[1], 1).single();
  if (depth > 1) {
    // As in TensorFlow, N is then the number of filters for each channel.
    x[1] = Reshaped(Transposed(x[1], {1, 0, 2, 3}), {DimOf(x[1], 0) * *depth, 1, DimsOf(x[1], 2)});
    return Convolve(call, x, *depth);
  }
  if (!channels || !depth) Throw(Code::kUnsupported, "it needs the number of channels to be fixed");
  return Convolve(call, x, *channels);
}

Wires Deconvolution(const Call& call) {
  const Wires x = OperandsOfConvolution(call);
  CheckedChannels(x, call.Int("groups"), true);
  return AsDeclared(call, Op("ConvTranspose", x, GeometryOf(call, call.Ints("strides", 2, 1), call.Int("groups"))));
}

// A stride of s gives s sizes the same convolution, and input_size chooses among them. So does an output_padding that
// is not 0, and then the two must agree.
Wires TransposedConvolution(const Call& call) {
  const Wires x = OperandsOfConvolution(call);
  const Sizes leading = Chain({DimOf(x[0], 0), CheckedChannels(x, call.Int("groups"), true)});
  const Shape strides = SpatialOf(call, "strides");
  const bool has_padding = FindPrototype(call.entry)->attributes.contains("output_padding");
  const Shape least = has_padding ? SpatialOf(call, "output_padding", 0) : Shape(strides.size(), 0);
  Shape most = least;
  for (size_t i = 0; i < most.size(); ++i) most[i] = least[i] == 0 ? strides[i] - 1 : least[i];

  const Sizes smallest = SmallestSource(call, x, strides);
  const Sizes lowest = Chain({leading, smallest + Sizes(least)});
  const Sizes highest = Chain({leading, smallest + Sizes(most)});
  const Sizes given = InputSize(call);
  const std::string range = lowest.known() ? StrCat(", from ", *lowest.known(), " to ", *highest.known()) : "";
  const Sizes size = Checked(given, Chain({given - lowest, highest - given}),
                             StrCat("input_size, with its channels first, must be a size that gives x", range));

  // Where only a run can tell the size, the largest result is computed and then cut.
  const std::optional<Shape> extra = size.known() ? (size.Part(2, kToTheEnd) - smallest).known() : std::nullopt;
  Attributes attributes = GeometryOf(call, strides, call.Int("groups"));
  attributes.push_back(IntsAttr("output_padding", extra.value_or(most)));
  const Wire y = Op("ConvTranspose", x, attributes);
  return AsDeclared(call, extra ? y : Op("Slice", {y, Sizes(Shape(strides.size() + 2, 0)).wire(), size.wire()}));
}

}  // namespace mortise::host::ascend
