// The functions of one variable that aicore computes, alone or at the end of another kernel.
#pragma once

#include <cstddef>
#include <limits>

namespace mortise::aicore {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// y = function(x) * scale + shift
struct Activation {
  enum class Kind {
    kClamp,  // To [alpha, beta].
    kAbs,
    kErf,
    kGatedClip,  // x * Clip(x + alpha, 0, beta) / beta
    kGelu,
    kGeluTanh,
    kHardSigmoid,  // alpha * x + beta, clamped to [0, 1].
    kHardSwish,    // x times that.
    kLeakyRelu,    // With slope alpha.
    kNeg,
    kSigmoid,
    kSilu,
    kSqrt,
    kSquare,
    kTanh,
    // Few models end a convolution or a GEMM with these, so they are compiled once, in elementary.cpp.
    kCeil,
    kCos,
    kElu,  // Which tends to -alpha.
    kExp,
    kFloor,
    kLog,
    kMish,
    kReciprocal,
    kRound,
    kSign,
    kSin,
    kSoftplus,
    kSoftsign,
    kThresholdedRelu,  // Zero up to alpha.
  };

  Kind kind = Kind::kClamp;
  float alpha = -kInfinity;
  float beta = kInfinity;
  float scale = 1;
  float shift = -0.0F;  // Adding the other zero would change the sign of a zero.

  bool is_scaled() const { return scale != 1 || shift != 0; }
  // Kernels clamp in registers, and apply any other function to results that are still in cache.
  bool is_clamp() const { return kind == Kind::kClamp && !is_scaled(); }
  float low() const { return is_clamp() ? alpha : -kInfinity; }
  float high() const { return is_clamp() ? beta : kInfinity; }
  bool is_identity() const { return is_clamp() && alpha == -kInfinity && beta == kInfinity; }
};

// `y` may be `x`.
void Activate(const Activation& activation, const float* x, float* y, size_t count);
void ActivateInPlace(const Activation& activation, float* x, size_t rows, size_t count, size_t stride);

}  // namespace mortise::aicore
