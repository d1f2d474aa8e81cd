#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace mortise::host {

// Objects that threads borrow in turn, because they are costly to make. There are as many as were ever lent at once.
template <class T>
class FreeList {
  struct GiveBack {
    FreeList* list = nullptr;

    void operator()(T* item) const {
      const std::scoped_lock lock(list->mutex_);
      list->idle_.emplace_back(item);
    }
  };

 public:
  // It must end before the list does.
  using Loan = std::unique_ptr<T, GiveBack>;

  // The arguments make a new one if none is idle.
  template <class... Arguments>
  Loan Borrow(const Arguments&... arguments) {
    if (const std::scoped_lock lock(mutex_); idle_.empty()) {
      // So that giving it back cannot fail.
      idle_.reserve(++count_);
    } else {
      T* item = idle_.back().release();
      idle_.pop_back();
      return Loan(item, {this});
    }
    return Loan(new T(arguments...), {this});
  }

 private:
  std::mutex mutex_;
  size_t count_ = 0;
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace mortise::host
