#include "runtime/buffer_pool.hpp"

namespace mortise::host {

// It has the buffer in a node of the map, so that giving it back allocates nothing.
struct BufferPool::Loan {
  explicit Loan(BufferPool& lender) : pool(lender) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    const std::scoped_lock lock(pool.mutex_);
    pool.idle_.insert(std::move(node));
  }

  BufferPool& pool;
  Buffers::node_type node;
};

Buffer BufferPool::Take(Space space, size_t size, const RunControl& control) {
  const auto loan = std::make_shared<Loan>(*this);
  Buffers::node_type outgrown;
  {
    const std::scoped_lock lock(mutex_);
    const auto larger = idle_.lower_bound({space, size});
    if (larger != idle_.end() && larger->first.first == space && larger->first.second / 2 <= size) {
      loan->node = idle_.extract(larger);
    } else if (larger != idle_.begin() && std::prev(larger)->first.first == space) {
      // Otherwise a value that grows would leave a buffer of every size behind.
      outgrown = idle_.extract(std::prev(larger));
    }
  }
  if (!loan->node) {
    const size_t capacity = outgrown ? WithRoomToGrow(size) : size;
    outgrown = {};
    Buffers made{{{space, capacity}, stores_.Allocate(space, capacity, kAlignment, control)}};
    loan->node = made.extract(made.begin());
  }
  const Buffer& buffer = loan->node.mapped();
  return {{loan, buffer.get()}, buffer.capacity(), buffer.storage()};
}

}  // namespace mortise::host
