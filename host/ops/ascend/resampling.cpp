// Operators that change the height and width of an image.
#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/images.hpp"

namespace mortise::host::ascend {
namespace {

// ONNX's name for the way in which positions in the result map to those in the image.
std::string CoordinatesOf(const Call& call) {
  if (call.Flag("align_corners") && call.Flag("half_pixel_centers")) {
    Reject("attributes 'align_corners' and 'half_pixel_centers' are both true; wanted at most one");
  }
  return call.Flag("align_corners") ? "align_corners" : call.Flag("half_pixel_centers") ? "half_pixel" : "asymmetric";
}

Sizes NewSize(const Call& call) {
  const Sizes size(call.inputs[1]);
  ExpectLength(size, 2, "size");
  return Checked(size, size - 1, "size must be a positive height and width");
}

// Computed in integers, since many positions fall exactly between two pixels, where a rounding error would pick the
// other.
Sizes NearestPixels(const Sizes& length, const Sizes& count, std::string_view coordinates) {
  const Sizes positions = Iota(count);
  if (coordinates == "asymmetric") return positions * length / count;
  if (coordinates == "half_pixel") return (positions * 2 + 1) * length / (count * 2);
  const Sizes gaps = Max(count - 1, 1);
  return (positions * (length - 1) * 2 + gaps) / (gaps * 2);
}

Attribute BlockSize(const Call& call) { return IntAttr("blocksize", call.Int("block_size", 1, 1 << 15)); }

// ONNX's rules round the sizes down, and leave the error to the run.
void ExpectWholeBlocks(const Wire& x, int64_t axis, int64_t block) {
  if (const int64_t size = DimOf(x, axis).single().value_or(0); size % block != 0) {
    Reject("in NCHW the image is ", ToString(x.type), ", but block_size needs axis ", axis, " to be a multiple of ",
           block);
  }
}

}  // namespace

Wires ResizeBilinear(const Call& call) {
  const Wire x = AsChannelsFirst(call.Number(Precision::kReal), ImageFormat(call));
  const Attributes attributes{StringAttr("mode", "linear"),
                              StringAttr("coordinate_transformation_mode", CoordinatesOf(call))};
  return AsDeclared(call, Op("Resize", {x, {}, {}, Chain({DimsOf(x, 0, 2), NewSize(call)}).wire()}, attributes));
}

Wires ResizeNearest(const Call& call) {
  const Sizes size = NewSize(call);
  Wire x = AsChannelsFirst(call.inputs[0], ImageFormat(call));
  for (const int64_t axis : {2, 3}) {
    const Sizes pixels = NearestPixels(DimOf(x, axis), size.At(axis - 2), CoordinatesOf(call));
    x = Op("Gather", {x, pixels.wire()}, {IntAttr("axis", axis)});
  }
  return AsDeclared(call, x);
}

Wires DepthToSpace(const Call& call) {
  const Attributes attributes{BlockSize(call), StringAttr("mode", std::string(call.Choice("mode", {"DCR", "CRD"})))};
  const Wire x = AsChannelsFirst(call.inputs[0], ImageFormat(call));
  ExpectWholeBlocks(x, 1, call.Int("block_size") * call.Int("block_size"));
  return AsDeclared(call, Op("DepthToSpace", {x}, attributes));
}

Wires SpaceToDepth(const Call& call) {
  const Attributes attributes{BlockSize(call)};
  const Wire x = AsChannelsFirst(call.inputs[0], ImageFormat(call));
  for (const int64_t axis : {2, 3}) ExpectWholeBlocks(x, axis, call.Int("block_size"));
  return AsDeclared(call, Op("SpaceToDepth", {x}, attributes));
}

}  // namespace mortise::host::ascend
