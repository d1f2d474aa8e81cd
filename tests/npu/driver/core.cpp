#include "driver/core.hpp"

#include <cmath>
#include <format>
#include <stdexcept>
#include <vector>

namespace npu {
namespace {

using mortise::DataType;
using mortise::Float16;

template <class T>
T* ArrayAt(const std::vector<Memory>& regions, Location location, uint64_t count) {
  return reinterpret_cast<T*>(Slice(regions.at(location.region), location.offset, count * sizeof(T)).data());
}

struct Point {
  int64_t image;
  int64_t channel;
  int64_t pixel;
};

// A tiled tensor, read and written as real numbers.
class Tiles {
 public:
  Tiles(const Tensor& tensor, const std::vector<Memory>& regions)
      : extents_(tensor.extents),
        codes_(tensor.quantisation),
        elements_(ArrayAt<Float16>(regions, tensor.location, extents_.tiled_bytes() / sizeof(Float16))) {}

  float Load(Point point) const { return (At(point) - codes_.zero_point) * codes_.scale; }
  void Store(Point point, float value) const {
    if (codes_.is_used()) {
      value = std::fmin(std::fmax(std::rint(value / codes_.scale) + codes_.zero_point, codes_.lowest), codes_.highest);
    }
    At(point) = Float16(value);
  }

  // In row-major order.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    for (int64_t image = 0; image < extents_.batch; ++image) {
      for (int64_t channel = 0; channel < extents_.channels; ++channel) {
        for (int64_t pixel = 0; pixel < extents_.pixels(); ++pixel) visit(Point{image, channel, pixel});
      }
    }
  }

  std::vector<float> LoadAll() const {
    std::vector<float> numbers;
    ForEach([&](Point point) { numbers.push_back(Load(point)); });
    return numbers;
  }

 private:
  Float16& At(Point point) const {
    const int64_t tile = point.image * extents_.tiles() + point.channel / Extents::kTile;
    return elements_[(tile * extents_.pixels() + point.pixel) * Extents::kTile + point.channel % Extents::kTile];
  }

  Extents extents_;
  Quantisation codes_;
  Float16* elements_;
};

template <class T>
void ConvertAs(const Instruction& instruction, const std::vector<Memory>& regions) {
  const bool is_tiling = instruction.opcode == Opcode::kTile;
  const Tensor& plain = is_tiling ? instruction.a : instruction.result;
  T* dense = ArrayAt<T>(regions, plain.location, plain.extents.batch * plain.extents.channels * plain.extents.pixels());
  const Tiles tiles(is_tiling ? instruction.result : instruction.a, regions);
  tiles.ForEach([&](Point point) {
    if (is_tiling) {
      tiles.Store(point, static_cast<float>(*dense++));
    } else {
      *dense++ = static_cast<T>(tiles.Load(point));
    }
  });
}

void Convert(const Instruction& instruction, const std::vector<Memory>& regions) {
  switch (instruction.dense_type) {
    case DataType::kFloat32:
      return ConvertAs<float>(instruction, regions);
    case DataType::kFloat16:
      return ConvertAs<Float16>(instruction, regions);
    case DataType::kInt8:
      return ConvertAs<int8_t>(instruction, regions);
    case DataType::kUint8:
      return ConvertAs<uint8_t>(instruction, regions);
    default:
      throw std::runtime_error(std::format("it cannot convert {}", NameOf(instruction.dense_type)));
  }
}

void Conv(const Instruction& conv, const std::vector<Memory>& regions) {
  const Extents& in = conv.a.extents;
  const Extents& out = conv.result.extents;
  const int64_t depth = in.channels / conv.groups;
  const int64_t filter_size = depth * conv.down.taps * conv.across.taps;
  const Location after_headers{conv.filters.region, conv.filters.offset + out.channels * sizeof(FilterHeader)};
  const auto* headers = ArrayAt<FilterHeader>(regions, conv.filters, out.channels);
  const auto* halves = ArrayAt<Float16>(regions, after_headers, out.channels * filter_size);
  // Each operand is read many times, so it is widened once.
  const std::vector<float> weights(halves, halves + out.channels * filter_size);
  const std::vector<float> x = Tiles(conv.a, regions).LoadAll();
  const Tiles y(conv.result, regions);
  y.ForEach([&](Point point) {
    const int64_t first_channel = point.channel / (out.channels / conv.groups) * depth;
    const int64_t top = point.pixel / out.width * conv.down.stride - conv.down.pad_before;
    const int64_t left = point.pixel % out.width * conv.across.stride - conv.across.pad_before;
    const float* weight = weights.data() + point.channel * filter_size;
    float sum = 0;
    for (int64_t channel = first_channel; channel < first_channel + depth; ++channel) {
      const float* plane = x.data() + (point.image * in.channels + channel) * in.pixels();
      for (int64_t i = 0, row = top; i < conv.down.taps; ++i, row += conv.down.dilation) {
        for (int64_t j = 0, column = left; j < conv.across.taps; ++j, column += conv.across.dilation) {
          const bool is_inside = row >= 0 && row < in.height && column >= 0 && column < in.width;
          sum += (is_inside ? plane[row * in.width + column] : 0) * *weight++;
        }
      }
    }
    y.Store(point, sum * headers[point.channel].scale + headers[point.channel].bias);
  });
}

void Add(const Tiles& a, const Tiles& b, const Tiles& y) {
  y.ForEach([&](Point point) { y.Store(point, a.Load(point) + b.Load(point)); });
}

void Relu(const Tiles& x, const Tiles& y) {
  y.ForEach([&](Point point) { y.Store(point, x.Load(point) < 0 ? 0 : x.Load(point)); });
}

}  // namespace

Memory Slice(Memory memory, uint64_t offset, uint64_t size) {
  if (offset <= memory.size() && size <= memory.size() - offset) return memory.subspan(offset, size);
  throw std::runtime_error(std::format("{} bytes at {} are outside a region of {}", size, offset, memory.size()));
}

void Execute(const Instruction& instruction, const std::vector<Memory>& regions) {
  switch (instruction.opcode) {
    case Opcode::kTile:
    case Opcode::kUntile:
      return Convert(instruction, regions);
    case Opcode::kAdd:
      return Add({instruction.a, regions}, {instruction.b, regions}, {instruction.result, regions});
    case Opcode::kRelu:
      return Relu({instruction.a, regions}, {instruction.result, regions});
    case Opcode::kConv:
      return Conv(instruction, regions);
  }
  throw std::runtime_error("an illegal instruction");
}

}  // namespace npu
