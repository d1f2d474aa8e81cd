// QLinearAdd and QLinearMul, with NumPy's broadcasting.
#include <algorithm>

#include "int8/operands.hpp"
#include "layout.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

const Pattern& ByteBinaryPattern() {
  static const Pattern pattern =
      Pattern({"QLinearAdd", "QLinearMul"}, kOrtDomain).As("binary").Then(OptionalByteClip("clip"));
  return pattern;
}

class ByteBinary final : public Operation {
 public:
  ByteBinary(Node node, const Settings& settings)
      : team_(settings.threads, node.Output(0).size() * kElementWork), size_(node.Output(0).size()) {
    const Match match = ByteBinaryPattern().Read(node);
    arithmetic_ = ByteArithmeticOf(match["binary"], match["clip"]);
    inputs_ = {match.PositionOf("binary", 0), match.PositionOf("binary", 3)};
    const Dims dims = node.Output(0).dims();
    const std::array operands{node.Input(inputs_[0]), node.Input(inputs_[1])};
    // An operand of lower rank stays ND. Channels-last rows cross it one by one, or not at all, if it has one long
    // axis.
    const auto suits_nhwc = [&](Value operand) {
      const auto is_long = [](int64_t dim) { return dim > 1; };
      return operand.dims().size() == dims.size() || std::ranges::count_if(operand.dims(), is_long) <= 1;
    };
    const auto leads = [&](Value operand) {
      return operand.dims().size() == dims.size() && ArrivesChannelsLast(operand);
    };
    format_ = std::ranges::any_of(operands, leads) && std::ranges::all_of(operands, suits_nhwc) ? kNhwc : kNd;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!BroadcastsTo(operands[i].dims(), dims)) Fail("shape ", operands[i].dims(), " does not broadcast to ", dims);
      formats_[i] = operands[i].dims().size() == dims.size() ? format_ : kNd;
    }
    rows_ =
        Walk(dims, format_, {StridesOf(operands[0].dims(), formats_[0]), StridesOf(operands[1].dims(), formats_[1])});
    row_ = rows_.TakeInnermost();
  }

  void Plan(const RunningParam& param) const override {
    for (size_t i = 0; i < inputs_.size(); ++i) param.input(inputs_[i]).format = formats_[i];
    param.output(0).format = format_;
  }

  void Run(const KernelContext& context) const override {
    const std::array data{context.Input(inputs_[0]).data<uint8_t>(), context.Input(inputs_[1]).data<uint8_t>()};
    auto* const y = context.Output(0).mutable_data<uint8_t>();
    team_.ForRanges(context.pool(), size_, [&](size_t begin, size_t end, size_t /*member*/) {
      while (begin < end) {
        const size_t column = begin % row_.extent;
        const size_t count = std::min(row_.extent - column, end - begin);
        const Walk::Offsets starts = rows_.At(begin / row_.extent);
        const auto operand = [&](size_t i) {
          return ByteRow{data[i] + starts[i] + column * row_.strides[i], row_.strides[i] == 0};
        };
        CombineBytes(arithmetic_, operand(0), operand(1), y + begin, count);
        begin += count;
      }
    });
  }

 private:
  Team team_;
  size_t size_;
  ByteArithmetic arithmetic_;
  std::array<size_t, 2> inputs_{};
  std::array<int32_t, 2> formats_{};
  int32_t format_ = kNd;
  Walk rows_;
  Walk::Axis row_;
};

Status CheckByteBinary(Node node) {
  for (const size_t scale : {1, 4, 6}) {
    if (Status status = CheckQuantization(node, scale); !status.ok()) return status;
  }
  return Ok();
}

const Registration kByteBinaryRows([](Table& table) {
  for (const char* type : {"QLinearAdd", "QLinearMul"}) {
    table.Add({.type = type,
               .since = 1,
               .make = Make<ByteBinary>,
               .check = CheckByteBinary,
               .checks_types = true,
               .domain = kOrtDomain});
  }
  table.AddGroup({.type = "FusedQLinearBinary",
                  .make = Make<ByteBinary>,
                  .matcher = WithIntegerTails(ByteBinaryPattern()),
                  .turn = Turn::kElementwise});
});

}  // namespace
}  // namespace mortise::aicore
