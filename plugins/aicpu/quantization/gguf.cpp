// The specification prescribes where each product and sum is rounded, so the order of the arithmetic matters here.
#include "quantization/gguf.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "mortise/float16.hpp"
#include "mortise/minifloat.hpp"

namespace mortise::aicpu {
namespace gguf {
namespace {

using Bytes = const uint8_t*;

constexpr int8_t kNonlinearLevels[] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
// Twice the values of float4e2m1, with no negative zero. Scales are halved to match, so that none overflows.
constexpr int8_t kDoubledFloat4[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

float HalfAt(Bytes bytes) { return std::bit_cast<Float16>(static_cast<uint16_t>(bytes[0] | bytes[1] << 8)); }

float Times(float scale, int level) { return scale * static_cast<float>(level); }

// Field `index` of those of `width` bits. Each run of `run` bytes lists its lowest fields first, then the next lowest.
int Field(Bytes bytes, int width, int run, int index) {
  const int per_run = run * 8 / width;
  return bytes[index / per_run * run + index % run] >> (index % per_run / run * width) & ((1 << width) - 1);
}

// q4_0, q4_1, q5_0 and q5_1: a scale, perhaps a minimum, perhaps a mask of fifth bits, and the nibbles.
template <int kBits, bool kHasMinimum>
void DecodeLinear(Bytes block, float* y) {
  const float scale = HalfAt(block);
  Bytes fifth_bits = block + (kHasMinimum ? 4 : 2);
  Bytes nibbles = fifth_bits + (kBits == 5 ? 4 : 0);
  for (int i = 0; i < 32; ++i) {
    const int level = Field(nibbles, 4, 16, i) + (kBits == 5 ? 16 * Field(fifth_bits, 1, 1, i) : 0);
    y[i] = kHasMinimum ? Times(scale, level) + HalfAt(block + 2) : Times(scale, level - (1 << (kBits - 1)));
  }
}

void ScaleBytes(float scale, Bytes levels, int count, float* y) {
  for (int i = 0; i < count; ++i) y[i] = Times(scale, static_cast<int8_t>(levels[i]));
}

// q8_0, and q8_1, which has a sum after its scale.
template <int kHeaderSize>
void DecodeQ8(Bytes block, float* y) {
  ScaleBytes(HalfAt(block), block + kHeaderSize, 32, y);
}

void DecodeQ8K(Bytes block, float* y) {
  float scale = 0;
  std::memcpy(&scale, block, sizeof(scale));
  ScaleBytes(scale, block + 4, 256, y);
}

void DecodeQ2K(Bytes block, float* y) {
  const float scale = HalfAt(block + 80);
  const float minimum = HalfAt(block + 82);
  for (int i = 0; i < 256; ++i) {
    const int factors = block[i / 16];
    y[i] = Times(Times(scale, factors & 15), Field(block + 16, 2, 32, i)) - Times(minimum, factors >> 4);
  }
}

void DecodeQ3K(Bytes block, float* y) {
  const float scale = HalfAt(block + 108);
  for (int i = 0; i < 256; ++i) {
    const int factor = Field(block + 96, 4, 8, i / 16) + 16 * Field(block + 104, 2, 4, i / 16) - 32;
    y[i] = Times(Times(scale, factor), Field(block + 32, 2, 32, i) + 4 * Field(block, 1, 32, i) - 4);
  }
}

// q4_k and q5_k. Each group of 32 has factors of six bits for the scale and the minimum. Those of the last four groups
// keep their top two bits in the bytes of the first four.
template <int kBits>
void DecodeLinearK(Bytes block, float* y) {
  Bytes factors = block + 4;
  Bytes fifth_bits = block + 16;
  Bytes nibbles = fifth_bits + (kBits == 5 ? 32 : 0);
  for (int group = 0; group < 8; ++group) {
    const auto factor = [&](int which) {
      const int byte = factors[4 * which + group % 4];
      return group < 4 ? byte & 63 : (factors[4 + group] >> (4 * which) & 15) + 16 * (byte >> 6);
    };
    const float scale = Times(HalfAt(block), factor(0));
    const float minimum = Times(HalfAt(block + 2), factor(1));
    for (int i = 32 * group; i < 32 * (group + 1); ++i) {
      y[i] = Times(scale, Field(nibbles, 4, 32, i) + (kBits == 5 ? 16 * Field(fifth_bits, 1, 32, i) : 0)) - minimum;
    }
  }
}

void DecodeQ6K(Bytes block, float* y) {
  const float scale = HalfAt(block + 208);
  for (int i = 0; i < 256; ++i) {
    const int level = Field(block, 4, 64, i) + 16 * Field(block + 128, 2, 32, i) - 32;
    y[i] = Times(Times(scale, static_cast<int8_t>(block[192 + i / 16])), level);
  }
}

// The low nibbles of `count` / 2 bytes, and then the high ones, each of which picks a level.
void ScaleLevels(float scale, const int8_t* levels, Bytes nibbles, int count, float* y) {
  for (int i = 0; i < count; ++i) y[i] = Times(scale, levels[Field(nibbles, 4, count / 2, i)]);
}

void DecodeIq4Nl(Bytes block, float* y) { ScaleLevels(HalfAt(block), kNonlinearLevels, block + 2, 32, y); }

void DecodeIq4Xs(Bytes block, float* y) {
  Bytes nibbles = block + 8;
  for (int group = 0; group < 8; ++group, nibbles += 16, y += 32) {
    const int factor = Field(block + 4, 4, 1, group) + 16 * Field(block + 2, 2, 1, group) - 32;
    ScaleLevels(Times(HalfAt(block), factor), kNonlinearLevels, nibbles, 32, y);
  }
}

void DecodeMxfp4(Bytes block, float* y) {
  ScaleLevels(std::ldexp(1.0F, block[0] - 128), kDoubledFloat4, block + 1, 32, y);
}

// The scales are float8e4m3fn whose sign is ignored. 0x7f, the NaN, stands for zero, and 0xff is the number after 448.
void DecodeNvfp4(Bytes block, float* y) {
  Bytes nibbles = block + 4;
  for (int group = 0; group < 4; ++group, nibbles += 8, y += 16) {
    const uint8_t code = block[group];
    const double scale = code == 0x7f ? 0 : code == 0xff ? 480 : DecodeMinifloat(DataType::kFloat8E4M3FN, code & 0x7f);
    ScaleLevels(static_cast<float>(scale / 2), kDoubledFloat4, nibbles, 16, y);
  }
}

// A byte is a fraction in base 3. Multiplying it by 3 moves its next digit out at the top.
void DecodeTq1(Bytes block, float* y) {
  const float scale = HalfAt(block + 52);
  const auto decode_run = [&](Bytes bytes, int count, int digits) {
    for (int digit = 0, power = 1; digit < digits; ++digit, power *= 3) {
      for (int i = 0; i < count; ++i) *y++ = Times(scale, bytes[i] * power % 256 * 3 / 256 - 1);
    }
  };
  decode_run(block, 32, 5);
  decode_run(block + 32, 16, 5);
  decode_run(block + 48, 4, 4);
}

void DecodeTq2(Bytes block, float* y) {
  const float scale = HalfAt(block + 64);
  for (int i = 0; i < 256; ++i) y[i] = Times(scale, Field(block, 2, 32, i) - 1);
}

void DecodeQ1(Bytes block, float* y) {
  const float scale = HalfAt(block);
  for (int i = 0; i < 128; ++i) y[i] = Field(block + 2, 1, 1, i) != 0 ? scale : -scale;
}

void DecodeQ2(Bytes block, float* y) {
  const float scale = HalfAt(block);
  for (int i = 0; i < 64; ++i) y[i] = Times(scale, Field(block + 2, 2, 1, i) - 1);
}

// clang-format off
constexpr GgufFormat kFormats[] = {
    {"gguf:iq4_nl", 32, 18, DecodeIq4Nl},
    {"gguf:iq4_xs", 256, 136, DecodeIq4Xs},
    {"gguf:mxfp4", 32, 17, DecodeMxfp4},
    {"gguf:nvfp4", 64, 36, DecodeNvfp4},
    {"gguf:q1_0", 128, 18, DecodeQ1},
    {"gguf:q2_0", 64, 18, DecodeQ2},
    {"gguf:q2_k", 256, 84, DecodeQ2K},
    {"gguf:q3_k", 256, 110, DecodeQ3K},
    {"gguf:q4_0", 32, 18, DecodeLinear<4, false>},
    {"gguf:q4_1", 32, 20, DecodeLinear<4, true>},
    {"gguf:q4_k", 256, 144, DecodeLinearK<4>},
    {"gguf:q5_0", 32, 22, DecodeLinear<5, false>},
    {"gguf:q5_1", 32, 24, DecodeLinear<5, true>},
    {"gguf:q5_k", 256, 176, DecodeLinearK<5>},
    {"gguf:q6_k", 256, 210, DecodeQ6K},
    {"gguf:q8_0", 32, 34, DecodeQ8<2>},
    {"gguf:q8_1", 32, 36, DecodeQ8<4>},
    {"gguf:q8_k", 256, 292, DecodeQ8K},
    {"gguf:tq1_0", 256, 54, DecodeTq1},
    {"gguf:tq2_0", 256, 66, DecodeTq2},
};
// clang-format on

}  // namespace
}  // namespace gguf

const GgufFormat* FindGgufFormat(std::string_view name) {
  const auto* format = std::ranges::find(gguf::kFormats, name, &GgufFormat::name);
  return format != std::end(gguf::kFormats) ? format : nullptr;
}

}  // namespace mortise::aicpu
