// How attention is cut into tiles, and into items for threads.
#pragma once

#include "attention/attender.hpp"

namespace mortise::aicore {

// A task of release 1.0 has a workspace that holds, for each thread, all the keys and values of a head packed, and the
// scores of kQueriesAtOnce queries. No tiling may need more than that, or more threads than its work then gave it.
struct Tiling {
  static constexpr size_t kQueriesAtOnce = 48;
  // An item keeps the running softmax of each of its rows on the stack. A row is one query of one head.
  static constexpr size_t kMostItemRows = 1024;
  static constexpr size_t kMostKeyParts = 32;

  Tiling(const AttentionOperands& operands, const Scoring& scoring, const Microkernel& for_values);

  size_t rows() const { return batch * heads * queries; }
  size_t groups() const { return batch * heads / group; }
  size_t Work() const;
  size_t CountQueryParts(const Team& team) const;
  // Whole groups.
  size_t HeadsInItem(const Team& team) const;

  // Sizes in floats. A thread's scratch memory holds the scores, and then the packed tile or the scaled queries.
  size_t scores_stride() const { return RoundUp(tile, kCacheLineFloats); }
  size_t scores_size() const;
  size_t scratch_size() const;
  // After all scratch memory, each part of the keys leaves a result for each row.
  size_t partials_size() const;
  // For this tiling and for that of any smaller operands.
  size_t LargestWorkspace(const Team& team) const;

  size_t batch;
  size_t heads;
  size_t queries;
  size_t keys;
  size_t key_size;
  size_t value_size;
  const Microkernel* value_kernel;

  bool packs;    // Otherwise keys and values are read in place.
  size_t group;  // So many neighbouring heads are taken together, since they read the same keys and values.
  size_t tile;   // In keys.
  // A decoding step has too few queries to share, so threads take parts of the keys. Their count does not depend on the
  // threads, and so neither does the rounding.
  size_t key_parts;
};

}  // namespace mortise::aicore
