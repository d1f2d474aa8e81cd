// The operation behind every operator whose output is its input read with other strides.
#pragma once

#include <vector>

#include "layout.hpp"
#include "operation.hpp"
#include "simd/movement.hpp"
#include "team.hpp"

namespace mortise::aicore {

class Rearrange : public Operation {
 public:
  // One loop of the copy, with its strides in elements. A stride that goes backwards is held modulo 2^64.
  struct Loop {
    int64_t extent;
    size_t from;
    size_t to;
  };
  using Loops = std::vector<Loop>;

  // The loops may come in any order, and together visit each element of the output once.
  Rearrange(Node node, Loops loops, int32_t from_format, int32_t to_format, const Settings& settings);

  // A loop for each axis of an output in `format`, given the input's stride along it.
  static Loops Along(Dims dims, int32_t format, const Strides& source);
  // Whether the loops leave every element where it is.
  static bool IsIdentity(Loops loops);

  void Plan(const RunningParam& param) const override;
  void Run(const KernelContext& context) const override { CopyFrom(context, 0); }

 protected:
  // The loops start at element `first` of the input.
  void CopyFrom(const KernelContext& context, size_t first) const;

 private:
  size_t matrices() const { return blocks_.size() * block_.layers.extent; }

  int32_t from_format_;
  int32_t to_format_;
  Walk blocks_;
  BlockCopy block_{};
  bool is_view_;
  Team team_;
  // Where there are too few matrices to share, each is cut into `parts_` of `part_size_` rows or columns.
  bool cuts_rows_;
  size_t part_size_;
  size_t parts_;
};

}  // namespace mortise::aicore
