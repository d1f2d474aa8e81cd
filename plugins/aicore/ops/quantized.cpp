// Conversions between float32 and 8-bit integers, with one scale for the whole tensor or one for each position on an
// axis.
#include <algorithm>
#include <cmath>
#include <span>

#include "layout.hpp"
#include "ops/ops.hpp"
#include "simd/bytes.hpp"
#include "simd/quantize.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

// QuantizeLinear or DequantizeLinear, in the format that its input arrives in.
class QuantizeOrDequantize final : public Operation {
 public:
  QuantizeOrDequantize(Node node, const Settings& settings)
      : quantizes_(node.Is("QuantizeLinear")),
        is_signed_((quantizes_ ? node.Output(0) : node.Input(0)).type() == DataType::kInt8),
        format_(node.Input(0).format()),
        size_(node.Input(0).size()),
        team_(settings.threads, size_ * kElementWork) {}

  void Plan(const RunningParam& param) const override { param.input(0).format = param.output(0).format = format_; }

  void Run(const KernelContext& context) const override {
    const Value x = context.Input(0);
    const MutableValue y = context.Output(0);
    const Value zero_point = context.Input(2);
    const QuantizationParams params{*InputData(context, 1), zero_point ? *zero_point.data<uint8_t>() : uint8_t{0},
                                    is_signed_};
    team_.ForRanges(context.pool(), size_, [&](size_t begin, size_t end, size_t /*member*/) {
      if (quantizes_) return Quantize(x.data<float>() + begin, params, y.mutable_data<uint8_t>() + begin, end - begin);
      Dequantize(x.data<uint8_t>() + begin, params, y.mutable_data<float>() + begin, end - begin);
    });
  }

 private:
  bool quantizes_;
  bool is_signed_;
  int32_t format_;
  size_t size_;
  Team team_;
};

// The same with a scale for each position on an axis. A row is the innermost axes that share a scale, or else that
// axis.
class QuantizeAlongAxis final : public Operation {
 public:
  QuantizeAlongAxis(Node node, const Settings& settings)
      : quantizes_(node.Is("QuantizeLinear")),
        is_signed_((quantizes_ ? node.Output(0) : node.Input(0)).type() == DataType::kInt8),
        format_(node.Input(0).format()),
        length_(node.Input(1).size()),
        team_(settings.threads, node.Input(0).size() * kElementWork) {
    const Value x = node.Input(0);
    const int64_t stated = node.IntAttr("axis", 1);
    const int64_t axis = stated < 0 ? stated + x.rank() : stated;
    if (axis < 0 || axis >= x.rank() || std::cmp_not_equal(x.dim(axis), length_)) {
      Fail("there are ", length_, " scales for axis ", stated, " of shape ", x.dims());
    }
    const size_t stride = StridesOf(x.dims(), format_)[axis];
    is_innermost_ = stride == 1;
    row_size_ = is_innermost_ ? length_ : stride;
    rows_ = x.size() / row_size_;
  }

  void Plan(const RunningParam& param) const override { param.input(0).format = param.output(0).format = format_; }

  void Run(const KernelContext& context) const override {
    const Value x = context.Input(0);
    const MutableValue y = context.Output(0);
    const Value zero_point = context.Input(2);
    const RowQuantization all{InputData(context, 1), zero_point ? zero_point.data<uint8_t>() : nullptr, is_signed_};
    const auto convert = [&](size_t row, const auto& params) {
      const size_t at = row * row_size_;
      if (quantizes_) return Quantize(x.data<float>() + at, params, y.mutable_data<uint8_t>() + at, row_size_);
      Dequantize(x.data<uint8_t>() + at, params, y.mutable_data<float>() + at, row_size_);
    };
    team_.ForRanges(context.pool(), rows_, [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t row = begin; row < end; ++row) {
        if (is_innermost_) {
          convert(row, all);
          continue;
        }
        const size_t i = row % length_;
        convert(row, QuantizationParams{all.scales[i], zero_point ? all.zero_points[i] : uint8_t{0}, is_signed_});
      }
    });
  }

 private:
  bool quantizes_;
  bool is_signed_;
  int32_t format_;
  size_t length_;
  Team team_;
  bool is_innermost_ = false;
  size_t row_size_ = 0;
  size_t rows_ = 0;
};

std::unique_ptr<Operation> MakeQuantizeOrDequantize(Node node, const Settings& settings) {
  return (node.Input(1).size() == 1 ? Make<QuantizeOrDequantize> : Make<QuantizeAlongAxis>)(node, settings);
}

class DynamicQuantize final : public Operation {
 public:
  DynamicQuantize(Node node, const Settings& settings)
      : size_(node.Input(0).size()), team_(settings.threads, size_ * kElementWork) {}

  void Plan(const RunningParam& param) const override { param.SetWorkspace(team_.size() * sizeof(Extremes)); }

  void Run(const KernelContext& context) const override {
    const float* x = InputData(context, 0);
    const auto [low, high] = ExtremesOf(context, x);
    const float scale = high == low ? 1 : (high - low) / 255;
    const float zero = std::nearbyint(-low / scale);
    const auto zero_point = static_cast<uint8_t>(zero > 0 ? std::min(zero, 255.0F) : 0);
    if (context.HasOutput(1)) *OutputData(context, 1) = scale;
    if (context.HasOutput(2)) *context.Output(2).mutable_data<uint8_t>() = zero_point;
    if (!context.HasOutput(0)) return;
    auto* y = context.Output(0).mutable_data<uint8_t>();
    team_.ForRanges(context.pool(), size_, [&](size_t begin, size_t end, size_t /*member*/) {
      Quantize(x + begin, {scale, zero_point}, y + begin, end - begin);
    });
  }

 private:
  Extremes ExtremesOf(const KernelContext& context, const float* x) const {
    const std::span parts(context.workspace_data<Extremes>(), team_.size());
    team_.ForEach(context.pool(), parts.size(), [&](size_t part, size_t /*member*/) {
      const size_t begin = size_ * part / parts.size();
      parts[part] = FindExtremes(x + begin, size_ * (part + 1) / parts.size() - begin);
    });
    return FindExtremes(context.workspace_data<float>(), 2 * parts.size());
  }

  size_t size_;
  Team team_;
};

Status CheckQuantizeOrDequantize(Node node) {
  const bool quantizes = node.Is("QuantizeLinear");
  const DataType real = (quantizes ? node.Input(0) : node.Output(0)).type();
  const DataType integer = (quantizes ? node.Output(0) : node.Input(0)).type();
  const int64_t precision = node.IntAttr("precision", 0);
  if (real != DataType::kFloat32 || node.Input(1).type() != real || (precision != 0 && precision != MORTISE_FLOAT32) ||
      (integer != DataType::kUint8 && integer != DataType::kInt8)) {
    return Refuse("it converts between ", real, " and ", integer, " by a scale of ", node.Input(1).type(),
                  "; only uint8 and int8, with all else in float32, are implemented");
  }
  const Value scale = node.Input(1);
  const bool is_along_axis = scale.rank() == 1 && node.IntAttr("block_size", 0) == 0;
  if (!scale.has_static_shape() || scale.size() == 0 || (scale.size() > 1 && !is_along_axis)) {
    return Refuse("the scale has shape ", scale.dims(),
                  "; only one for the whole tensor, or one for each position on an axis, is implemented");
  }
  if (const Value zero = node.Input(2); zero && (!zero.has_static_shape() || zero.size() != scale.size())) {
    return Refuse("the zero point has shape ", zero.dims(), "; wanted that of the scale, ", scale.dims());
  }
  return Ok();
}

Status CheckDynamicQuantize(Node node) { return CheckTypes(node, {DataType::kFloat32, DataType::kUint8}); }

const Registration kQuantizeRows([](Table& table) {
  table.Add({.type = "DequantizeLinear",
             .since = 10,
             .make = MakeQuantizeOrDequantize,
             .attributes = {"axis", "block_size", "output_dtype"},
             .check = CheckQuantizeOrDequantize,
             .checks_types = true});
  // saturate concerns only float8.
  table.Add({.type = "QuantizeLinear",
             .since = 10,
             .make = MakeQuantizeOrDequantize,
             .attributes = {"axis", "block_size", "output_dtype", "precision", "saturate"},
             .check = CheckQuantizeOrDequantize,
             .checks_types = true});
  table.Add({.type = "DynamicQuantizeLinear",
             .since = 11,
             .make = Make<DynamicQuantize>,
             .check = CheckDynamicQuantize,
             .checks_types = true});
});

}  // namespace
}  // namespace mortise::aicore
