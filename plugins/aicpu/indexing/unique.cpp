#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/order.hpp"
#include "indexing/take.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// Slices that are equal, numbered in ascending order.
struct Classes {
  std::vector<int64_t> first_slice;
  std::vector<int64_t> size;
  std::vector<int64_t> of_slice;
};

Classes Classify(int64_t slice_count, FunctionRef<bool(int64_t, int64_t)> below) {
  std::vector<int64_t> order(slice_count);
  SortPositions(order, slice_count, below);
  Classes classes{.of_slice = std::vector<int64_t>(slice_count)};
  for (const int64_t slice : order) {
    if (classes.size.empty() || below(classes.first_slice.back(), slice)) {
      classes.first_slice.push_back(slice);
      classes.size.push_back(0);
    }
    ++classes.size.back();
    classes.of_slice[slice] = std::ssize(classes.size) - 1;
  }
  return classes;
}

// Slices compare by their first element that differs.
template <class T>
Classes Classify(const T* elements, const Lanes& lanes) {
  return Classify(lanes.length, [&](int64_t a, int64_t b) {
    for (int64_t lane = 0; lane < lanes.count(); ++lane) {
      const T* start = elements + lanes.Start(lane);
      if (Below(start[a * lanes.inner], start[b * lanes.inner])) return true;
      if (Below(start[b * lanes.inner], start[a * lanes.inner])) return false;
    }
    return false;
  });
}

Classes Classify(Value input, const Lanes& lanes) {
  if (input.type() == DataType::kString) return Classify(input.strings().data(), lanes);
  Lanes parts = lanes;  // A complex number is two more elements of its slice.
  Classes classes;
  if (input.type() == DataType::kComplex64 || input.type() == DataType::kComplex128) {
    parts.inner *= 2;
    return input.type() == DataType::kComplex64 ? Classify(input.data<float>(), parts)
                                                : Classify(input.data<double>(), parts);
  }
  DispatchNumber(input.type(), [&]<class T> { classes = Classify(Elements<T>(input).data(), lanes); });
  return classes;
}

Classes InOrderOfAppearance(const Classes& sorted) {
  Classes classes;
  for (int64_t slice = 0; slice < std::ssize(sorted.of_slice); ++slice) {
    const int64_t old_number = sorted.of_slice[slice];
    const int64_t first = sorted.first_slice[old_number];
    classes.of_slice.push_back(first == slice ? std::ssize(classes.size) : classes.of_slice[first]);
    if (first != slice) continue;
    classes.first_slice.push_back(slice);
    classes.size.push_back(sorted.size[old_number]);
  }
  return classes;
}

}  // namespace

void Unique(const KernelContext& context) {
  const Node node = context.node();
  const Value input = context.Input(0);
  const Ints dims = node.Attr("axis") ? Ints(input.dims()) : Ints{Product(input.dims())};
  const int64_t axis = ResolveAxis(node.IntAttr("axis", 0), std::ssize(dims));
  const Lanes lanes(dims, axis);
  Classes classes = Classify(input, lanes);
  if (!Flag(node, "sorted")) classes = InOrderOfAppearance(classes);

  const int64_t count = std::ssize(classes.size);
  Take(context, lanes, classes.first_slice, WithDim(dims, axis, count));
  Store(classes.first_slice.data(), context.Output(1, Ints{count}));
  Store(classes.of_slice.data(), context.Output(2, Ints{lanes.length}));
  Store(classes.size.data(), context.Output(3, Ints{count}));
}

}  // namespace mortise::aicpu
