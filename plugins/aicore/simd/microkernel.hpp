// A microkernel is the innermost loops of a matrix product, for one pair of operand types and one instruction set. It
// is described as data, so that the loops around it never ask which one they have. microkernels.cpp has the table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "simd/copy.hpp"
#include "simd/encoding.hpp"
#include "simd/isa.hpp"

namespace mortise::aicore {

struct GemmArgs;
struct Int8DepthwiseLine;
struct Int8Strip;

struct GemmSize {
  size_t rows = 0;
  size_t columns = 0;
  size_t depth = 0;
};

// What a row of integers has for quantised convolutions, which int8_kernel.hpp describes.
struct Int8Microkernel {
  // The weights whose products it sums exactly.
  int32_t lowest_weight;
  int32_t highest_weight;
  // Puts a filter into a column of a panel that is `width` wide.
  void (*pack)(std::span<const int16_t> filter, size_t column, size_t width, uint8_t* panel);
  // Makes terms of bytes.
  void (*stage)(const uint8_t* x, uint8_t flip, size_t count, uint8_t* terms);
  void (*run)(const Int8Strip& strip);
  // These two are null in a row that has no depthwise kernel. The first makes word i of byte i of each of TermsPerWord
  // rows.
  void (*interleave)(const uint8_t* const* rows, uint8_t flip, size_t count, uint8_t* words);
  void (*run_depthwise)(const Int8DepthwiseLine& line);
};

// The right-hand matrix is packed as panels of nr columns. A panel is row-major, with a word for each column, and the
// last is only as wide as its columns need, in multiples of `lanes`. Both sides are padded with zeros to a depth that
// is a multiple of kr.
struct Microkernel {
  Encoding encoding;
  Extension extension = Extension::kNone;
  size_t mr;  // The rows of one pass over a panel. Callers cut their work in multiples of it.
  size_t nr;
  size_t kr;  // The terms of a sum that one instruction takes. It is a power of two.
  size_t lanes;

  // About how many times as fast as float32 it is. On any other vendor's processor it loses to float32, and runs only
  // weights that were saved in its encoding.
  size_t gain = 1;
  Vendor pays_on = Vendor::kAny;
  // A smaller product goes to a later row, which must read the same packed operands.
  GemmSize smallest{};
  size_t scratch_size = 0;  // In floats, for each thread.

  // These two convert float32. The first is null where the left side is read as it is. Its rows are contiguous, and
  // `to_stride` counts terms. `to` may be `from.data`, if rows stay as many bytes apart.
  void (*pack_left)(StridedMatrix from, void* to, size_t to_stride) = nullptr;
  void (*pack)(const StridedMatrix& from, void* panels) = nullptr;
  void (*run)(const GemmArgs& args);
  Int8Microkernel int8{};

  size_t term_size() const { return TermSize(encoding); }
  // In bytes: a packed row of the left side, or a packed column of the right.
  size_t DepthBytes(size_t depth) const { return ((depth + kr - 1) & ~(kr - 1)) * term_size(); }
  // These count floats, as workspaces do.
  size_t DepthSize(size_t depth) const { return DepthBytes(depth) / sizeof(float); }
  size_t PackedSize(size_t depth, size_t columns) const { return DepthSize(depth) * RoundUp(columns, lanes); }
  size_t TermsIn(size_t floats) const { return floats * TermsPerWord(encoding); }
};

// The rows that this processor can run, the fastest first. They live as long as the library. The last takes any integer
// weights without a shift.
std::span<const Microkernel> Microkernels();

// The first of those for an encoding. It throws if there is none. A caller that states its size may get a row that
// needs scratch memory.
const Microkernel& KernelFor(Encoding encoding, GemmSize size = {});
const Microkernel& Float32Kernel();

// Whether to pack new weights in this encoding: this processor has a row for it that is no slower than float32.
bool IsAvailable(Encoding encoding);

}  // namespace mortise::aicore
