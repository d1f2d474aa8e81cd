#include "work.hpp"

namespace opencl_store {
namespace {

// The sum of two such numbers still fits, as does a count rounded up to whole work-groups.
constexpr int64_t kLargestInt = (int64_t{1} << 30) - 1;

}  // namespace

int ToInt(int64_t value, const char* what) {
  Require(value >= 0 && value <= kLargestInt, what, " is ", value, "; only 0 to ", kLargestInt, " is implemented");
  return static_cast<int>(value);
}

Broadcast ToArguments(const mortise::Broadcast<2>& walk) {
  Require(walk.axes().size() <= kMaxRank, "its broadcast has too many axes; at most ", int{kMaxRank},
          " are implemented");
  Broadcast broadcast{};
  for (const auto& [extent, strides] : walk.axes()) {
    broadcast.dims[broadcast.rank] = ToInt(extent, "a dimension");
    broadcast.a_strides[broadcast.rank] = ToInt(strides[0], "a stride");
    broadcast.b_strides[broadcast.rank++] = ToInt(strides[1], "a stride");
  }
  return broadcast;
}

}  // namespace opencl_store
