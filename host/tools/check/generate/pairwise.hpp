// Rows that bring every two levels of different factors together, as far as a store takes them.
//
// A covering array that was made beforehand would not do. A store that refuses one level refuses every row that has it,
// and the other pairs in those rows would never be tried. So each row is grown one level at a time, and a level stays
// only if the row is still accepted.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "tools/check/generate/space.hpp"

namespace mortise::host {

class PairwiseCover {
 public:
  // What it costs to run a row, or nothing if it is invalid or refused. It is asked once for each.
  using Probe = std::function<std::optional<double>(const Row&)>;
  // A factor and one of its levels.
  using Level = std::pair<size_t, size_t>;

  // The space must outlive it.
  PairwiseCover(const CaseSpace& space, Probe probe);

  // Looks for a plain row that is accepted, first at `hints`. All else needs one.
  bool FindAnchor(const std::vector<Row>& hints);
  const Row& anchor() const { return anchor_; }

  // For each level that is accepted at all, a row near the anchor that has it.
  const std::map<Level, Row>& FindWitnesses();
  // These need the witnesses.
  std::vector<Row> CoverPairs();
  // A third level may hide what two do together, as a kernel of one tap hides a dilation. So the pairs that matter most
  // also get rows that are otherwise the anchor, where that is cheap.
  std::vector<Row> PlainPairs();
  bool HasWeakLevel(const Row& row) const;

  size_t covered_pair_count() const { return covered_.size(); }

 private:
  using Pair = std::pair<Level, Level>;

  std::optional<double> CostOf(const Row& row);
  bool IsAffordable(const Row& row, double dearest);  // And accepted.
  std::vector<Level> AllLevels() const;
  bool IsWeak(Level level) const;
  bool IsSize(Level level) const;  // Other than the least and the plainest.
  void Cover(const std::vector<Level>& levels, std::vector<Row>& rows);
  std::optional<Row> RowWith(const Pair& pair, bool allows_weak);
  void Fill(Row& row, const Pair& kept, const std::vector<Level>& levels);

  const std::vector<Factor>& factors_;
  const CaseSpace& space_;
  Probe probe_;
  std::map<Row, std::optional<double>> costs_;
  Row anchor_;
  std::map<Level, Row> witnesses_;
  std::set<Pair> covered_;
};

}  // namespace mortise::host
