// Concat and Split. The whole is a matrix, and each part is a range of its columns.
#include <algorithm>

#include "attention/cache.hpp"
#include "layout.hpp"
#include "movement/operands.hpp"
#include "simd/movement.hpp"
#include "table.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

class Partition final : public Operation {
 public:
  Partition(Node node, const Settings& settings) : joins_(node.Is("Concat")) {
    const Value whole = joins_ ? node.Output(0) : node.Input(0);
    team_ = Team(settings.threads, whole.size() * kElementWork);
    for (size_t i = 0; i < (joins_ ? node.input_count() : 1); ++i) {
      if (node.Input(i).format() == kNhwc) format_ = kNhwc;
    }
    const size_t axis = ResolveAxis(node.IntAttr("axis", 0), whole.rank());
    for (const size_t outer : StorageOrder(whole.rank(), format_)) {
      if (outer == axis) break;
      rows_ *= whole.dims()[outer];
    }
    for (size_t i = 0; i < (joins_ ? node.input_count() : node.output_count()); ++i) {
      widths_.push_back((joins_ ? node.Input(i) : node.Output(i)).size() / rows_ * ElementSize(whole));
      row_size_ += widths_.back();
    }
    if (rows_ * row_size_ != whole.size() * ElementSize(whole)) Fail("the parts do not add up to ", whole.dims());
  }

  void Plan(const RunningParam& param) const override {
    for (size_t i = 0; i < (joins_ ? widths_.size() : 1); ++i) param.input(i).format = format_;
    for (size_t i = 0; i < (joins_ ? 1 : widths_.size()); ++i) param.output(i).format = format_;
    if (widths_.size() == 1) return param.View(0, 0);
    if (!joins_ranges()) return;
    for (size_t i = 0, start = 0; i < widths_.size(); start += widths_[i++]) {
      if (widths_[i] == 0) continue;
      param.input(i).inside_output = 0;
      param.input(i).inside_offset = start;
    }
  }

  void Run(const KernelContext& context) const override {
    if (IsAllInPlace(context)) return;
    if (rows_ >= team_.pieces()) {
      team_.ForRanges(context.pool(), rows_, [&](size_t begin, size_t end, size_t /*member*/) {
        CopyRegion(context, begin, end, 0, row_size_);
      });
    } else {
      team_.ForRanges(context.pool(), row_size_,
                      [&](size_t begin, size_t end, size_t /*member*/) { CopyRegion(context, 0, rows_, begin, end); });
    }
  }

 private:
  // Whether each input is one range of the output, so that its producer could write it there.
  bool joins_ranges() const { return joins_ && rows_ == 1; }

  // The host may grant that for any of the inputs, or for none.
  bool IsInPlace(const KernelContext& context, size_t input, size_t start) const {
    return joins_ranges() && InputBytes(context, input) == OutputBytes(context) + start;
  }

  bool IsAllInPlace(const KernelContext& context) const {
    for (size_t i = 0, start = 0; i < widths_.size(); start += widths_[i++]) {
      if (widths_[i] > 0 && !IsInPlace(context, i, start)) return false;
    }
    return true;
  }

  // A band of rows at a time, so that the whole passes through the cache once, and not once for each part.
  void CopyRegion(const KernelContext& context, size_t top, size_t bottom, size_t left, size_t right) const {
    constexpr size_t kBandSize = 32 << 10;
    for (size_t row = top, rows = 0; row < bottom; row += rows) {
      rows = std::min(DivideUp(kBandSize, row_size_), bottom - row);
      for (size_t i = 0, start = 0; i < widths_.size(); start += widths_[i++]) {
        const size_t begin = std::max(left, start);
        const size_t end = std::min(right, start + widths_[i]);
        if (begin >= end || IsInPlace(context, i, start)) continue;
        const size_t in_whole = row * row_size_ + begin;
        const size_t in_part = row * widths_[i] + begin - start;
        if (joins_) {
          CopyRows(InputBytes(context, i) + in_part, widths_[i], OutputBytes(context) + in_whole, row_size_, rows,
                   end - begin);
        } else {
          CopyRows(InputBytes(context) + in_whole, row_size_, OutputBytes(context, i) + in_part, widths_[i], rows,
                   end - begin);
        }
      }
    }
  }

  bool joins_;
  int32_t format_ = kNd;
  size_t rows_ = 1;
  // In bytes.
  size_t row_size_ = 0;
  std::vector<size_t> widths_;
  Team team_;
};

std::unique_ptr<Operation> MakeConcat(Node node, const Settings& settings) {
  return JoinsCache(node) ? MakeConcatOfViews(node, settings) : Make<Partition>(node, settings);
}

Status CheckSplit(Node node) {
  for (size_t i = 0; i < node.output_count(); ++i) {
    if (!node.Output(i)) return Refuse("output ", i, " is left out; only a Split with all its outputs is implemented");
  }
  return CheckMovable(node);
}

const Registration kConcatRows([](Table& table) {
  table.Add({.type = "Concat",
             .since = 4,
             .make = MakeConcat,
             .attributes = {"axis"},
             .check = CheckMovable,
             .checks_types = true,
             .make_for_lengths = MakeConcatOfViews,
             .reads_caches = true});
  table.Add({.type = "Split",
             .since = 2,
             .make = Make<Partition>,
             .attributes = {"axis", "num_outputs", "split"},
             .check = CheckSplit,
             .checks_types = true});
});

}  // namespace
}  // namespace mortise::aicore
