#pragma once

#include <algorithm>
#include <memory>
#include <vector>

namespace mortise::host {

// A small cache that forgets what was used least recently. It is searched in order of use, with no key to build, so a
// repeated look-up is one comparison and allocates nothing.
template <class T, size_t Capacity>
class Recent {
 public:
  // `matches` is called only for items with the same hash, so a search that fails does not touch the items' memory.
  template <class Matches>
  std::shared_ptr<T> Find(const Matches& matches, size_t hash = 0) {
    const auto found =
        std::ranges::find_if(items_, [&](const Entry& entry) { return entry.hash == hash && matches(*entry.item); });
    if (found == items_.end()) return nullptr;
    std::rotate(items_.begin(), found, found + 1);
    return items_.front().item;
  }

  // Returns the item that it forgets to make room, if any.
  std::shared_ptr<T> Add(std::shared_ptr<T> item, size_t hash = 0) {
    items_.insert(items_.begin(), {hash, std::move(item)});
    if (items_.size() <= Capacity) return nullptr;
    std::shared_ptr<T> forgotten = std::move(items_.back().item);
    items_.pop_back();
    return forgotten;
  }

 private:
  struct Entry {
    size_t hash;
    std::shared_ptr<T> item;
  };

  std::vector<Entry> items_;
};

}  // namespace mortise::host
