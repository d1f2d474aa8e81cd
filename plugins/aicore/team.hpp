// A team is the threads that one task uses: as many as its work repays. It also divides the work among them.
#pragma once

#include <algorithm>
#include <cstddef>

#include "arithmetic.hpp"
#include "mortise/services.hpp"
#include "simd/gemm.hpp"

namespace mortise::aicore {

// Work is counted in multiply-adds of a matrix product. Passing over one element takes about as long as this many.
inline constexpr size_t kElementWork = 8;

class Team {
 public:
  // The calling thread alone.
  Team() = default;
  Team(size_t threads, size_t work) : size_(std::clamp<size_t>(work / kWorkPerThread, 1, threads)) {}
  // With few rows, the time goes to reading the weights.
  static Team ForGemm(size_t threads, const GemmSize& size) {
    return {threads, std::max(size.rows, kElementWork) * size.depth * size.columns};
  }

  size_t size() const { return size_; }
  // A team for one step of the task. It is smaller than this one if the step has too little work for all the threads.
  Team For(size_t work) const { return {size_, work}; }
  // How many pieces to cut the work into, so that a thread that is held up does not hold up the rest.
  size_t pieces() const { return size_ == 1 ? 1 : size_ * 4; }

  // Calls body(item, member) for each item below `count`. Calls that overlap have different members, below size().
  template <class Body>
  void ForEach(ThreadPool pool, size_t count, const Body& body) const {
    if (size_ == 1 || count == 1) {
      for (size_t item = 0; item < count; ++item) body(item, 0);
      return;
    }
    Share(pool, count, &body,
          [](const void* erased, size_t item, size_t member) { (*static_cast<const Body*>(erased))(item, member); });
  }

  // Calls body(begin, end, member) for ranges that cover `count`.
  template <class Body>
  void ForRanges(ThreadPool pool, size_t count, const Body& body) const {
    const size_t parts = std::min(pieces(), count);
    ForEach(pool, parts,
            [&](size_t part, size_t member) { body(count * part / parts, count * (part + 1) / parts, member); });
  }

  void RunGemm(ThreadPool pool, const GemmArgs& args) const;

 private:
  // This takes a few microseconds. Less work than that does not repay the cost of handing it to another core.
  static constexpr size_t kWorkPerThread = 1 << 18;

  void Share(ThreadPool pool, size_t count, const void* body, void (*call)(const void*, size_t, size_t)) const;

  size_t size_ = 1;
};

}  // namespace mortise::aicore
