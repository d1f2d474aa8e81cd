// Operators that only move elements: Transpose, TransData and Concat.
#include <algorithm>
#include <numeric>

#include "layout.hpp"
#include "ops/ops.hpp"
#include "simd/copy.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

// Copies an input, whose strides along the output's axes are given, into a dense output.
class Rearrange final : public Operation {
 public:
  Rearrange(Dims dims, const Strides& source, int32_t from, int32_t to, const Settings& settings)
      : from_(from),
        to_(to),
        matrices_(dims, to, {source, StridesOf(dims, to)}),
        is_view_(matrices_.axes().size() <= 1),
        columns_(matrices_.TakeInnermost()),
        rows_(TakeRows()),
        team_(settings.threads, ElementCount(dims) * kElementWork) {}

  void Plan(const RunningParam& param) const override {
    param.input(0).format = from_;
    param.output(0).format = to_;
    if (is_view_) param.View(0, 0);
  }

  void Run(const KernelContext& context) const override {
    const float* x = InputData(context, 0);
    float* y = OutputData(context);
    team_.ForRanges(context.pool(), matrices_.size() * rows_.extent, [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t count = 0; begin < end; begin += count) {
        const Walk::Offsets offsets = matrices_.At(begin / rows_.extent);
        const size_t row = begin % rows_.extent;
        count = std::min(rows_.extent - row, end - begin);
        const StridedMatrix from{x + offsets[0], rows_.extent, columns_.extent, rows_.strides[0], columns_.strides[0]};
        CopyMatrix(from.Rows(row, count), y + offsets[1] + row * rows_.strides[1], rows_.strides[1]);
      }
    });
  }

 private:
  // The columns are contiguous in the output. If they are not in the input, the rows are the axis that is.
  Walk::Axis TakeRows() {
    const std::vector<Walk::Axis>& axes = matrices_.axes();
    const auto contiguous = std::ranges::find(axes, 1, [](const Walk::Axis& axis) { return axis.strides[0]; });
    return contiguous == axes.end() ? matrices_.TakeInnermost() : matrices_.Take(contiguous - axes.begin());
  }

  int32_t from_;
  int32_t to_;
  Walk matrices_;
  bool is_view_;
  Walk::Axis columns_;
  Walk::Axis rows_;
  Team team_;
};

class Concat final : public Operation {
 public:
  Concat(Node node, const Settings& settings) : team_(settings.threads, node.Output(0).size() * kElementWork) {
    const Value y = node.Output(0);
    for (size_t i = 0; i < node.input_count(); ++i) {
      if (node.Input(i).format() == kNhwc) format_ = kNhwc;
    }
    const size_t axis = (node.IntAttr("axis") + y.rank()) % y.rank();
    for (const size_t outer : StorageOrder(y.rank(), format_)) {
      if (outer == axis) break;
      rows_ *= y.dim(outer);
    }
    for (size_t i = 0; i < node.input_count(); ++i) widths_.push_back(node.Input(i).size() / rows_);
    row_size_ = y.size() / rows_;
  }

  void Plan(const RunningParam& param) const override {
    param.output(0).format = format_;
    for (size_t i = 0; i < widths_.size(); ++i) param.input(i).format = format_;
  }

  void Run(const KernelContext& context) const override {
    float* y = OutputData(context);
    team_.ForRanges(context.pool(), rows_, [&](size_t begin, size_t end, size_t /*member*/) {
      float* to = y + begin * row_size_;
      for (size_t i = 0; i < widths_.size(); to += widths_[i++]) {
        CopyMatrix({InputData(context, i) + begin * widths_[i], end - begin, widths_[i], widths_[i], 1}, to, row_size_);
      }
    });
  }

 private:
  int32_t format_ = kNd;
  size_t rows_ = 1;
  size_t row_size_;
  std::vector<size_t> widths_;
  Team team_;
};

std::unique_ptr<Operation> MakeTranspose(Node node, const Settings& settings) {
  const Value x = node.Input(0);
  const Strides strides = StridesOf(x.dims(), x.format());
  Strides source;
  for (const int64_t axis : PermutationOf(node)) source.push_back(strides[axis]);
  return std::make_unique<Rearrange>(node.Output(0).dims(), source, x.format(), kNd, settings);
}

Status CheckTransData(Node node) {
  for (const char* name : {"src_format", "dst_format"}) {
    const int64_t format = node.IntAttr(name);
    if (format != kNd && format != kNhwc) return Refuse(name, " is ", format, "; only ND and NHWC are implemented");
  }
  return Ok();
}

std::unique_ptr<Operation> MakeTransData(Node node, const Settings& settings) {
  const Dims dims = node.Input(0).dims();
  const auto from = static_cast<int32_t>(node.IntAttr("src_format"));
  const auto to = static_cast<int32_t>(node.IntAttr("dst_format"));
  return std::make_unique<Rearrange>(dims, StridesOf(dims, from), from, to, settings);
}

const Registration kMovementRows([](Table& table) {
  table.Add({.type = "Concat", .since = 4, .make = Make<Concat>, .attributes = {"axis"}});
  table.Add({.type = "Transpose", .since = 1, .make = MakeTranspose, .attributes = {"perm"}});
  table.Add({.type = MORTISE_TRANS_DATA,
             .since = 1,
             .make = MakeTransData,
             .attributes = {"dst_format", "src_format"},
             .check = CheckTransData,
             .domain = MORTISE_DOMAIN});
});

}  // namespace

Shape PermutationOf(Node transpose) {
  const Value x = transpose.Input(0);
  Shape reversed(x.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  if (!transpose.Attr("perm")) return reversed;
  Shape permutation = transpose.IntsAttr("perm").ToVector();
  if (!std::ranges::is_permutation(permutation, reversed)) {
    Fail("perm is ", Dims(permutation), "; the input has shape ", x.dims());
  }
  return permutation;
}

}  // namespace mortise::aicore
