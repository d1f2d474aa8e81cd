// Reads the window of a Conv or pooling node from its attributes, and implements MaxPool and AveragePool.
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
      : window_(WindowOf(node, node.IntsAttr("kernel_shape"))),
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

Status CheckList(Node node, const char* name, size_t length, int64_t least) {
  const Dims values = node.IntsAttr(name);
  if (values.empty()) return Ok();
  if (values.size() == length && std::ranges::min(values) >= least) return Ok();
  return Refuse(name, " is ", values, "; wanted ", length, " values of at least ", least);
}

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
  for (const char* name : {"kernel_shape", "strides", "dilations"}) {
    if (Status status = CheckList(node, name, spatial_rank, 1); !status.ok()) return status;
  }
  const std::string_view auto_pad = node.StringAttr("auto_pad", "NOTSET");
  if (auto_pad == "NOTSET") return CheckList(node, "pads", 2 * static_cast<size_t>(spatial_rank), 0);
  if (auto_pad != "VALID" && auto_pad != "SAME_UPPER" && auto_pad != "SAME_LOWER") {
    return Refuse("auto_pad is '", auto_pad, "'; wanted NOTSET, VALID, SAME_UPPER or SAME_LOWER");
  }
  if (std::ranges::all_of(node.IntsAttr("pads"), [](int64_t pad) { return pad == 0; })) return Ok();
  return Refuse("both pads and auto_pad are set; wanted one of them");
}

Window WindowOf(Node node, Dims kernel) {
  const Value x = node.Input(0);
  const size_t rank = kernel.size();
  if (x.dims().size() != rank + 2) Fail("the input has shape ", x.dims(), "; the window has shape ", kernel);
  const auto listed = [&](const char* name, size_t index, int64_t fallback) {
    const Dims values = node.IntsAttr(name);
    return index < values.size() ? values[index] : fallback;
  };
  const std::string_view auto_pad = node.StringAttr("auto_pad", "NOTSET");
  std::array<WindowAxis, 3> axes;
  for (size_t i = 0; i < rank; ++i) {
    WindowAxis& axis = axes[axes.size() - rank + i];
    axis = {.input = x.dim(i + 2),
            .output = node.Output(0).dim(i + 2),
            .kernel = kernel[i],
            .stride = listed("strides", i, 1),
            .dilation = listed("dilations", i, 1),
            .pad_begin = listed("pads", i, 0),
            .pad_end = listed("pads", rank + i, 0)};
    if (!auto_pad.starts_with("SAME")) continue;
    const int64_t padding = std::max<int64_t>(axis.Source(axis.output - 1, axis.kernel - 1) + 1 - axis.input, 0);
    axis.pad_begin = auto_pad == "SAME_UPPER" ? padding / 2 : padding - padding / 2;
    axis.pad_end = padding - axis.pad_begin;
  }
  return {x.dim(0), axes[0], axes[1], axes[2]};
}

}  // namespace mortise::aicore
