// Conversions between formats, by ONNX operators.
#pragma once

#include "ops/body.hpp"

namespace mortise::host::ascend {

// From one order of axes to another, such as NHWC to NCHW. ND agrees with any.
Wire Reordered(const Wire& x, int32_t from, int32_t to);

// NC1HWC0, FRACTAL_Z or FRACTAL_NZ.
struct Blocking {
  int32_t format;
  int64_t c0;
  int64_t groups;  // Of a filter in FRACTAL_Z.
};

Wire Packed(const Wire& x, int32_t from, const Blocking& to);

// Throws if `origin` is not stored in x's shape. Where it leaves a blocked axis open, the result keeps the padding.
Wire Unpacked(const Wire& x, const Blocking& from, int32_t to, const Shape& origin);

}  // namespace mortise::host::ascend
