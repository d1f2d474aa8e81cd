// Convolutions that feed one another. Where the images between them would not stay in cache, the last one pulls a band
// of lines at a time through all of them, and those images never exist as a whole.
#pragma once

#include <array>
#include <vector>

#include "conv/algorithm.hpp"

namespace mortise::aicore {

inline constexpr size_t kMostStages = 3;

class Pipeline {
 public:
  // The convolutions must be two-dimensional, with their weights packed as FixedLayout says.
  Pipeline(const std::vector<ConvShape>& shapes, Encoding encoding, size_t threads);

  size_t scratch_size() const { return share_size_ * (band_ > 0 ? team_.size() : 1); }
  const ConvAlgorithm& algorithm(size_t stage) const { return *stages_[stage].algorithm; }

  // Each stage's operands have its constants and activation. The first has x, and the last the whole destination.
  using Operands = std::array<ConvOperands, kMostStages>;
  void Run(ThreadPool pool, Operands operands, float* scratch) const;

 private:
  struct Stage {
    ConvShape shape;
    std::unique_ptr<BandedAlgorithm> algorithm;
    size_t buffer = 0;  // Where its input is in the scratch, unless it is the first.

    size_t input_line_size() const { return shape.window.width.input * shape.filters.inputs(); }
  };
  // The lines of its input that each stage has in its buffer.
  using Held = std::array<Range, kMostStages>;

  size_t ChooseBand() const;
  // The lines of its input that each stage reads for this many lines of the result.
  std::array<size_t, kMostStages> LinesNeeded(size_t band) const;
  void RunShare(const Operands& operands, Range lines, float* scratch) const;
  void Produce(size_t index, Range lines, const Destination& to, const Operands& operands, float* scratch,
               Held& held) const;

  std::vector<Stage> stages_;
  Team team_;
  size_t band_ = 0;  // In lines of the result. 0 if each stage runs whole, on all the threads.
  size_t share_size_ = 0;
};

}  // namespace mortise::aicore
