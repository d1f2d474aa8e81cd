#include "runtime/carried.hpp"

#include <algorithm>

namespace mortise::host {
namespace {

// Handles of different spaces may be equal by chance.
bool AreOneBuffer(const Buffer& a, const Buffer& b) {
  return a && a.get() == b.get() && a.storage().space == b.storage().space;
}

}  // namespace

void Carried::CheckNext(const ValueType& type) const {
  if (type == current.type) return;
  for (size_t axis = 0; axis < std::min(type.shape->size(), port_.ranges.size()); ++axis) {
    const int64_t size = (*type.shape)[axis];
    // The model's own bound counts too. An open one is -1, and so the largest.
    const size_t capacity = std::min<size_t>(port_.ranges[axis].high, capacity_ > 0 ? capacity_ : SIZE_MAX);
    if (size > current.shape()[axis] && std::cmp_greater(size, capacity))
      Reject("state '", port_.name, "' would grow to ", size, " along axis ", axis, ", past its capacity of ",
             capacity);
  }
  WithContext([] { return "the next state does not fit"; }, [&] { CheckInput(port_, type); });
}

Buffer Carried::Spare(const StoreSet& stores, Space space, size_t size, size_t room, bool is_updated_in_place,
                      const RunControl& control) {
  const auto serves = [&](const Buffer& spare) {
    return spare && spare.get() != current.data.get() && spare.storage().space == space && spare.capacity() >= size;
  };
  if (const auto* found = std::ranges::find_if(spares_, serves); found != spares_.end()) return *found;
  spares_ = {};
  spares_[0] = stores.Allocate(space, room, kAlignment, control);
  if (!is_updated_in_place) spares_[1] = stores.Allocate(space, room, kAlignment, control);
  return spares_[0];
}

bool Carried::Owns(const Buffer& buffer) const {
  const auto is_it = [&](const Buffer& own) { return AreOneBuffer(own, buffer); };
  return is_it(current.data) || std::ranges::any_of(spares_, is_it);
}

void Carried::FreeOtherSpares() {
  for (Buffer& spare : spares_) {
    if (!AreOneBuffer(spare, current.data)) spare = {};
  }
}

void Carried::Advance() {
  std::swap(current, next);
  next.data = {};
  is_initial = false;
}

void Carried::Abandon(bool is_spoilt) {
  next.data = {};
  if (std::exchange(is_initial, false)) current.data = {};
  is_lost = is_lost || is_spoilt;
}

}  // namespace mortise::host
