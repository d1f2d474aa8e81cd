// MaxPool and AveragePool, and the window that they share with the convolutions.
#include "ops/window.hpp"

#include <algorithm>
#include <array>

#include "int8/pool.hpp"
#include "layout.hpp"
#include "ops/ops.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

class Pool final : public Operation {
 public:
  Pool(Node node, const Settings& settings)
      : window_(WindowOf(node)),
        kind_(KindOf(node)),
        channels_(node.Input(0).dim(1)),
        team_(settings.threads, node.Output(0).size() * (window_.taps() + kElementWork)) {}

  void Plan(const RunningParam& param) const override { param.input(0).format = param.output(0).format = kNhwc; }

  void Run(const KernelContext& context) const override {
    const Slide slide{kind_, channels_, InputData(context, 0)};
    float* y = OutputData(context);
    const size_t line_size = window_.width.output * channels_;
    team_.ForRanges(context.pool(), window_.lines(), [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t line = begin; line < end; ++line) SlideAlongLine(window_, slide, line, y + line * line_size);
    });
  }

 private:
  static Slide::Kind KindOf(Node node) {
    if (node.Is("MaxPool")) return Slide::Kind::kMax;
    return node.IntAttr("count_include_pad", 0) != 0 ? Slide::Kind::kMeanWithPadding : Slide::Kind::kMean;
  }

  Window window_;
  Slide::Kind kind_;
  size_t channels_;
  Team team_;
};

Status CheckPool(Node node) { return CheckWindow(node, static_cast<int>(node.IntsAttr("kernel_shape").size())); }

Status CheckMaxPool(Node node) {
  if (Status status = CheckTypes(node, {DataType::kFloat32, DataType::kUint8, DataType::kInt8}); !status.ok()) {
    return status;
  }
  return CheckPool(node);
}

std::unique_ptr<Operation> MakeMaxPool(Node node, const Settings& settings) {
  return node.Input(0).type() == DataType::kFloat32 ? Make<Pool>(node, settings) : MakeBytePool(node, settings);
}

const Registration kPoolRows([](Table& table) {
  table.Add(
      {.type = "AveragePool",
       .since = 1,
       .make = Make<Pool>,
       .attributes = {"auto_pad", "ceil_mode", "count_include_pad", "dilations", "kernel_shape", "pads", "strides"},
       .check = CheckPool});
  // storage_order concerns only the indices, which are refused for their type.
  table.Add({.type = "MaxPool",
             .since = 1,
             .make = MakeMaxPool,
             .attributes = {"auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads", "storage_order", "strides"},
             .check = CheckMaxPool,
             .checks_types = true});
});

}  // namespace

Status CheckWindow(Node node, int spatial_rank) {
  if (spatial_rank < 1 || spatial_rank > 3) {
    return Refuse("the window has ", spatial_rank, " axes; only 1 to 3 are implemented");
  }
  if (Status status = SlidingWindow::CheckAttributes(node, spatial_rank); !status.ok()) return status;
  if (node.StringAttr("auto_pad", "NOTSET") == "NOTSET") return Ok();
  if (std::ranges::all_of(node.IntsAttr("pads"), [](int64_t pad) { return pad == 0; })) return Ok();
  return Refuse("both pads and auto_pad are set; wanted one of them");
}

Window WindowOf(Node node, const std::vector<WindowAxis>& axes) {
  std::array<WindowAxis, 3> all;
  std::ranges::copy_backward(axes, all.end());
  return {node.Input(0).dim(0), all[0], all[1], all[2]};
}

}  // namespace mortise::aicore
