// Quantised convolutions and matrix products with constant weights, alone and with what follows them.
#include <algorithm>

#include "int8/algorithm.hpp"
#include "int8/operands.hpp"
#include "int8/tail.hpp"
#include "layout.hpp"
#include "ops/window.hpp"

namespace mortise::aicore {
namespace {

// Their position, or kNoInput if the group also reads them as something else.
size_t PositionOfPackedWeights(const Match& match) {
  const size_t port = Int8Ports(match["head"]).weights;
  size_t uses = 0;
  for (const Node node : match.nodes()) {
    for (size_t i = 0; i < node.input_count(); ++i) uses += node.Input(i) == match["head"].Input(port) ? 1 : 0;
  }
  return uses == 1 ? match.PositionOf("head", port) : kNoInput;
}

// Padding is written out, so it must not dwarf the image.
void RefuseVastPadding(const Window& window) {
  double padded = 1;
  double useful = 1;
  for (const WindowAxis& axis : {window.depth, window.height, window.width}) {
    padded *= static_cast<double>(PaddedExtent(axis));
    useful *= static_cast<double>(std::max(axis.input, axis.output) + axis.kernel - 1);
  }
  if (padded > 64 * useful + 0x1p16) ThrowIfFailed(Refuse("the padded image is over 64 times the size of the image"));
}

// The rows of a matrix are the pixels of one line.
Window Int8WindowOf(Node head, const Int8FilterShape& shape) {
  const Value x = head.Input(0);
  const Value weights = head.Input(Int8Ports(head).weights);
  const bool has_rank = shape.is_conv ? x.rank() == weights.rank() : x.rank() > 0;
  if (!has_rank || std::cmp_not_equal(x.dim(shape.is_conv ? 1 : -1), shape.groups * shape.channels)) {
    Fail("an input of shape ", x.dims(), " does not suit weights of shape ", weights.dims());
  }
  const auto rows = static_cast<int64_t>(head.Output(0).size() / shape.total_filters());
  if (!shape.is_conv) return {.width = {.input = rows, .output = rows}};
  const Window window = WindowOf(head);
  RefuseVastPadding(window);
  return window;
}

class Int8Chain final : public Operation {
 public:
  Int8Chain(Node node, const Settings& settings) : Int8Chain(node, Int8ChainPattern().Read(node), settings) {}

  void Plan(const RunningParam& param) const override {
    const int32_t format = shape_.is_conv ? kNhwc : kNd;
    param.input(x_).format = is_planar_ ? kNd : format;
    param.output(0).format = format;
    if (residual_ != kNoInput) param.input(residual_).format = format;
    if (weights_ != kNoInput) param.input(weights_).unread = 1;
    param.SetWorkspace(algorithm_->workspace_size());
  }

  void Load(const std::vector<Value>& constants) override {
    const Int8Filters filters(shape_, constants);
    algorithm_->Load(filters);
    arrays_ = filters.requantization;
  }

  void Run(const KernelContext& context) const override {
    const Value zero_point = context.Input(x_zero_);
    const Value residual = context.Input(residual_);
    Requantization requantization = arrays_;
    requantization.x_zero = (zero_point ? *zero_point.data<uint8_t>() : 0) ^ flip_;
    requantization.result = result_;
    requantization.output = output_;
    algorithm_->Run(context.pool(), {.x = context.Input(x_).data<uint8_t>(),
                                     .flip = flip_,
                                     .requantization = requantization,
                                     .y = context.Output(0).mutable_data<uint8_t>(),
                                     .residual = residual ? residual.data<uint8_t>() : nullptr,
                                     .addition = &addition_,
                                     .workspace = context.workspace_data<uint8_t>()});
  }

 private:
  // An image of up to this many channels, such as a model's input, is turned channels-last while it is padded.
  static constexpr size_t kMostPlanes = 4;

  Int8Chain(Node node, const Match& match, const Settings& settings)
      : shape_(match["head"]),
        x_(match.PositionOf("head", 0)),
        x_zero_(match.PositionOf("head", Int8Ports(match["head"]).x_zero)),
        weights_(PositionOfPackedWeights(match)),
        flip_(SignFlip(node.Input(x_).type() == DataType::kInt8)) {
    const Node head = match["head"];
    if (HoldsBytes(node.Output(0))) {
      output_ = ByteOutputOfChain(match);
    } else {
      const bool is_float = node.Output(0).type() == DataType::kFloat32;
      result_ = is_float ? Requantization::Result::kFloat32 : Requantization::Result::kInt32;
    }
    if (const Node add = match["add"]) ReadAddition(add, match);
    const Value x = node.Input(x_);
    const Window window = Int8WindowOf(head, shape_);
    is_planar_ = shape_.is_conv && shape_.groups == 1 && shape_.channels <= kMostPlanes && x_ != residual_ &&
                 x.format() == kNd && !IsSameInBothFormats(x.dims());
    const Int8Problem problem{shape_, window, flip_ != 0, is_planar_, settings.threads};
    algorithm_ = shape_.is_depthwise() ? MakeDepthwiseInt8(problem) : MakeDenseInt8(problem);
  }

  void ReadAddition(Node add, const Match& match) {
    if (add.Input(0).dims() != add.Input(3).dims()) {
      ThrowIfFailed(
          Refuse("it adds shapes ", add.Input(0).dims(), " and ", add.Input(3).dims(), "; wanted them equal"));
    }
    const bool comes_first = match.Makes(add.Input(0));
    residual_ = match.PositionOf("add", comes_first ? 3 : 0);
    addition_ = ByteArithmeticOf(add, match["last clip"]);
    if (!comes_first) std::swap(addition_.a, addition_.b);
  }

  Int8FilterShape shape_;
  size_t x_;
  size_t x_zero_;
  size_t weights_;
  size_t residual_ = kNoInput;
  uint8_t flip_;
  bool is_planar_ = false;
  Requantization::Result result_ = Requantization::Result::kBytes;
  ByteOutput output_;
  ByteArithmetic addition_;
  Requantization arrays_{};
  std::unique_ptr<Int8Algorithm> algorithm_;
};

Status CheckInt8Operands(Node node) {
  const Value weights = node.Input(Int8Ports(node).weights);
  if (!weights.is_constant() || weights.size() == 0) {
    return Refuse("the weights are empty or not constant; only constant weights are implemented");
  }
  const DataType y = node.Output(0).type();
  const bool has_result = HoldsBytes(node.Output(0)) || y == DataType::kInt32 || y == DataType::kFloat32;
  if (HoldsBytes(node.Input(0)) && HoldsBytes(weights) && has_result) return Ok();
  return Refuse("it makes ", y, " of ", node.Input(0).type(), " and ", weights.type(),
                "; only uint8 and int8 are implemented");
}

Status CheckInt8Conv(Node node) {
  if (Status status = CheckInt8Operands(node); !status.ok()) return status;
  const Value weights = node.Input(Int8Ports(node).weights);
  if (Status status = CheckWindow(node, weights.rank() - 2); !status.ok()) return status;
  if (const Dims stated = node.IntsAttr("kernel_shape"); !stated.empty() && stated != weights.dims().subspan(2)) {
    return Refuse("kernel_shape is ", stated, "; the weights have shape ", weights.dims());
  }
  return CheckInt8Filters(node);
}

Status CheckInt8Product(Node node) {
  if (Status status = CheckInt8Operands(node); !status.ok()) return status;
  const Int8Ports ports(node);
  if (node.Input(ports.weights).rank() != 2) return Refuse("B is not one matrix; only that is implemented");
  if (node.IntAttr("transA", 0) != 0) return Refuse("transA is set; only 0 is implemented");
  if (HoldsBytes(node.Output(0)) != static_cast<bool>(node.Input(ports.y_scale))) {
    return Refuse("the output is ", node.Output(0).type(), "; wanted y_scale with bytes, and only with them");
  }
  return CheckInt8Filters(node);
}

void CompileInt8Chain(Node node, const Settings& /*settings*/, const Writer& writer) {
  const Match match = Int8ChainPattern().Read(node);
  PackInt8Filters(match["head"], RescalingOfChain(match), writer);
  if (const size_t weights = PositionOfPackedWeights(match); weights != kNoInput) writer.ReleaseInput(weights);
}

const Registration kInt8ChainRows([](Table& table) {
  for (const char* type : {"ConvInteger", "QLinearConv"}) {
    table.Add({.type = type,
               .since = 10,
               .make = Make<Int8Chain>,
               .attributes = {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"},
               .check = CheckInt8Conv,
               .compile = CompileInt8Chain,
               .checks_types = true});
  }
  table.Add({.type = "QLinearMatMul",
             .since = 10,
             .make = Make<Int8Chain>,
             .check = CheckInt8Product,
             .compile = CompileInt8Chain,
             .checks_types = true});
  table.Add({.type = "QGemm",
             .since = 1,
             .make = Make<Int8Chain>,
             .attributes = {"alpha", "transA", "transB"},
             .check = CheckInt8Product,
             .compile = CompileInt8Chain,
             .checks_types = true,
             .domain = kOrtDomain});
  table.AddGroup({.type = "FusedQLinear",
                  .make = Make<Int8Chain>,
                  .compile = CompileInt8Chain,
                  .matcher = WithIntegerTails(Int8ChainPattern())});
});

}  // namespace
}  // namespace mortise::aicore
