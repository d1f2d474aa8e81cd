#include "int8/pool.hpp"

#include "int8/operands.hpp"
#include "layout.hpp"
#include "ops/window.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

bool IsGlobalBytePool(Node node) { return node.Is("QLinearGlobalAveragePool", kOrtDomain); }

// A global pool sees all the pixels of an image as one line.
Window BytePoolWindowOf(Node node) {
  if (!IsGlobalBytePool(node)) return WindowOf(node);
  const Value x = node.Input(0);
  if (x.rank() < 3 || x.size() == 0) ThrowIfFailed(Refuse("the input has shape ", x.dims(), "; wanted some pixels"));
  const auto pixels = static_cast<int64_t>(ElementCount(x.dims().subspan(2)));
  return {.batch = x.dim(0), .width = {.input = pixels, .kernel = pixels}};
}

BytePool BytePoolOf(Node node) {
  const Value x = node.Input(0);
  const auto channels = static_cast<size_t>(x.dim(1));
  if (node.Is("MaxPool")) return {Slide::Kind::kMax, channels, {1, 0, x.type() == DataType::kInt8}};
  const auto kind = node.IntAttr("count_include_pad", 0) != 0 ? Slide::Kind::kMeanWithPadding : Slide::Kind::kMean;
  return {kind, channels, QuantizationOf(node, 1, x), ByteOutputOf(node, 3)};
}

class BytePooling final : public Operation {
 public:
  BytePooling(Node node, const Settings& settings)
      : window_(BytePoolWindowOf(node)),
        pool_(BytePoolOf(node)),
        team_(settings.threads, node.Output(0).size() * window_.taps()) {
    if (window_.taps() > INT32_MAX / UINT8_MAX) ThrowIfFailed(Refuse("the sum of a window might overflow int32"));
  }

  void Plan(const RunningParam& param) const override { param.input(0).format = param.output(0).format = kNhwc; }

  void Run(const KernelContext& context) const override {
    const auto* const x = context.Input(0).data<uint8_t>();
    auto* const y = context.Output(0).mutable_data<uint8_t>();
    const size_t line_size = window_.width.output * pool_.channels;
    team_.ForRanges(context.pool(), window_.lines(), [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t line = begin; line < end; ++line) PoolBytes(window_, pool_, line, x, y + line * line_size);
    });
  }

 private:
  Window window_;
  BytePool pool_;
  Team team_;
};

Status CheckByteMean(Node node) {
  if (node.IntAttr("channels_last", 0) != 0) return Refuse("channels_last is set; only 0 is implemented");
  for (const size_t scale : {1, 3}) {
    if (Status status = CheckQuantization(node, scale); !status.ok()) return status;
  }
  return IsGlobalBytePool(node) ? Ok() : CheckWindow(node, static_cast<int>(node.IntsAttr("kernel_shape").size()));
}

const Registration kByteMeanRows([](Table& table) {
  table.Add(
      {.type = "QLinearAveragePool",
       .since = 1,
       .make = MakeBytePool,
       .attributes = {"auto_pad", "ceil_mode", "channels_last", "count_include_pad", "kernel_shape", "pads", "strides"},
       .check = CheckByteMean,
       .checks_types = true,
       .domain = kOrtDomain});
  table.Add({.type = "QLinearGlobalAveragePool",
             .since = 1,
             .make = MakeBytePool,
             .attributes = {"channels_last"},
             .check = CheckByteMean,
             .checks_types = true,
             .domain = kOrtDomain});
});

}  // namespace

std::unique_ptr<Operation> MakeBytePool(Node node, const Settings& settings) {
  return std::make_unique<BytePooling>(node, settings);
}

}  // namespace mortise::aicore
