// Cast between float32 and the 16-bit floats, which is how a float16 model's values enter and leave aicore.
#include "ops/ops.hpp"
#include "simd/narrow.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

class FloatCast final : public Operation {
 public:
  FloatCast(Node node, const Settings& settings)
      : from_(node.Input(0).type()),
        to_(node.Output(0).type()),
        format_(node.Input(0).format()),
        size_(node.Input(0).size()),
        team_(settings.threads, size_ * kElementWork) {}

  void Plan(const RunningParam& param) const override {
    param.input(0).format = param.output(0).format = format_;
    if (from_ == to_) param.View(0, 0);
  }

  void Run(const KernelContext& context) const override {
    const Value x = context.Input(0);
    const MutableValue y = context.Output(0);
    const bool is_float16 = from_ == DataType::kFloat16 || to_ == DataType::kFloat16;
    const NarrowType type = is_float16 ? NarrowType::kFloat16 : NarrowType::kBFloat16;
    team_.ForRanges(context.pool(), size_, [&](size_t begin, size_t end, size_t /*member*/) {
      if (to_ == DataType::kFloat32) {
        WidenFloats(type, x.data<uint16_t>() + begin, y.mutable_data<float>() + begin, end - begin);
      } else {
        NarrowFloats(type, x.data<float>() + begin, y.mutable_data<uint16_t>() + begin, end - begin);
      }
    });
  }

 private:
  DataType from_;
  DataType to_;
  int32_t format_;
  size_t size_;
  Team team_;
};

Status CheckCast(Node node) {
  const DataType from = node.Input(0).type();
  const DataType to = node.Output(0).type();
  if (from != DataType::kFloat32 && to != DataType::kFloat32) {
    return Refuse("it converts ", from, " to ", to, "; only to and from float32 is implemented");
  }
  return CheckTypes(node, {DataType::kFloat32, DataType::kFloat16, DataType::kBFloat16});
}

const Registration kCastRows([](Table& table) {
  // saturate and round_mode concern only float8.
  table.Add({.type = "Cast",
             .since = 6,
             .make = Make<FloatCast>,
             .attributes = {"round_mode", "saturate", "to"},
             .check = CheckCast,
             .checks_types = true});
});

}  // namespace
}  // namespace mortise::aicore
