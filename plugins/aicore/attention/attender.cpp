#include "attention/attender.hpp"

#include <array>
#include <cmath>

#include "attention/tiling.hpp"
#include "simd/attention.hpp"

namespace mortise::aicore {
namespace {

// The queries of one row of the batch.
class Queries {
 public:
  Queries(const AttentionOperands& operands, const Scoring& scoring, const Tiling& tiling, size_t batch_row,
          const Sequence& sequence)
      : operands(operands), scoring(scoring), tiling(tiling), batch_row_(batch_row), sequence_(sequence) {}

  // Both ends grow with the query.
  Range Visible(size_t query) const {
    const int64_t position = std::min(sequence_.first_position + static_cast<int64_t>(query), sequence_.last_position);
    const int64_t keys = std::min(sequence_.keys, static_cast<int64_t>(tiling.keys));
    const int64_t end = std::clamp<int64_t>(position + scoring.after + 1, 0, keys);
    return {std::clamp<int64_t>(position - scoring.before, 0, end), end};
  }

  template <class T = float>
  T* At(const View& x, size_t head, size_t row, size_t column = 0) const {
    return static_cast<T*>(x.data) + x.OffsetOf(batch_row_, operands.y, kHeadAxis) + head * x.strides[kHeadAxis] +
           row * x.strides[View::kRows] + column * x.strides[View::kColumns];
  }

  // The keys or values that a head of the queries reads.
  StridedMatrix Cached(const View& x, size_t head, Range keys) const {
    return {At(x, head / (tiling.heads / x.extents[kHeadAxis]), keys.begin), static_cast<size_t>(keys.size()),
            x.columns(), x.strides[View::kRows], x.strides[View::kColumns]};
  }

  // Settles the result of a query whose softmax, with this sum over all its keys, is undefined.
  void Finish(size_t head, size_t query, float sum) const {
    using enum Scoring::Undefined;
    if (sum > 0 || scoring.undefined == kZero) return;
    const bool is_zero = scoring.undefined == kZeroIfAllMasked && AreAllMasked(head, query);
    std::fill_n(At(operands.y, head, query), tiling.value_size, is_zero ? 0 : NAN);
  }

  // Merges what the parts of the keys left for one query, as another softmax does.
  void Merge(size_t head, size_t query, const RunningSoftmax* parts, const float* means) const {
    const size_t count = tiling.key_parts;
    const float largest = std::ranges::max(Span(parts, count), {}, &RunningSoftmax::largest).largest;
    std::array<float, Tiling::kMostKeyParts> weights{};
    float sum = 0;
    for (size_t i = 0; i < count; ++i) {
      weights[i] = parts[i].sum == 0 ? 0 : parts[i].sum * std::exp(parts[i].largest - largest);
      sum += weights[i];
    }
    for (float& weight : Span(weights.data(), count)) weight = sum > 0 ? weight / sum : 0;
    MultiplyFewRows({weights.data(), 1, count, 0, 1}, {means, count, tiling.value_size, tiling.value_size, 1},
                    At(operands.y, head, query), 0, /*accumulates=*/false);
    Finish(head, query, sum);
  }

  const AttentionOperands& operands;
  const Scoring& scoring;
  const Tiling& tiling;

 private:
  bool AreAllMasked(size_t head, size_t query) const {
    const View& mask = operands.mask;
    const Range keys = Visible(query);
    for (int64_t key = keys.begin; key < keys.end; ++key) {
      if (mask.data == nullptr) return false;
      if (mask.element_size == 1 ? *At<uint8_t>(mask, head, query, key) != 0
                                 : *At(mask, head, query, key) != -kInfinity)
        return false;
    }
    return true;
  }

  size_t batch_row_;
  Sequence sequence_;
};

// What one thread does at a time: some queries of one group of heads, over some keys.
class Item {
 public:
  // The means of the values go to `y`, which is shaped like the operands' y.
  Item(const Queries& all, size_t first_head, size_t first_query, size_t end_query, const View& y, float* scratch)
      : all_(all),
        tiling_(all.tiling),
        first_head_(first_head),
        first_query_(first_query),
        end_query_(end_query),
        y_(y),
        scores_(scratch),
        operand_(scratch + tiling_.scores_size()) {
    std::fill_n(running_.begin(), tiling_.group * (end_query - first_query), RunningSoftmax{-kInfinity, 0});
  }

  void Attend(size_t key_part) {
    const Range keys = KeysOf(key_part);
    const auto step = static_cast<int64_t>(tiling_.tile);
    for (int64_t first = keys.begin; first < keys.end; first += step) {
      AttendToTile({first, std::min(first + step, keys.end)}, /*is_first=*/first == keys.begin);
    }
    if (keys.size() > 0) return;
    ForEachRow([&](size_t head, size_t query, RunningSoftmax /*softmax*/) {
      std::fill_n(all_.At(y_, head, query), tiling_.value_size, 0.0F);
    });
  }

  template <class Body>
  void ForEachRow(const Body& body) {
    for (size_t head = first_head_; head < first_head_ + tiling_.group; ++head) {
      for (size_t query = first_query_; query < end_query_; ++query) body(head, query, *Running(head, query));
    }
  }

 private:
  // Rows that go through a tile together: queries of one head if it is packed, and otherwise heads of one query.
  struct Block {
    size_t head;
    size_t query;
    size_t rows;
  };

  size_t StrideOfBlock(const View& x) const { return x.strides[tiling_.packs ? View::kRows : kHeadAxis]; }

  // Those of a block are neighbours.
  RunningSoftmax* Running(size_t head, size_t query) {
    head -= first_head_;
    query -= first_query_;
    return &running_[tiling_.packs ? head * (end_query_ - first_query_) + query : query * tiling_.group + head];
  }

  Range KeysOf(size_t part) const {
    const Range all{all_.Visible(first_query_).begin, all_.Visible(end_query_ - 1).end};
    // Tiles start at the same keys however the queries are shared, so that they round alike.
    if (tiling_.packs) return {all.begin - all.begin % static_cast<int64_t>(tiling_.tile), all.end};
    const size_t share = RoundUp(DivideUp(all.size(), tiling_.key_parts), 8);
    const auto start = [&](size_t index) { return std::min(all.begin + static_cast<int64_t>(index * share), all.end); };
    return {start(part), start(part + 1)};
  }

  void AttendToTile(Range keys, bool is_first) {
    const StridedMatrix by_keys = all_.Cached(all_.operands.k, first_head_, keys);
    const StridedMatrix k{by_keys.data, by_keys.columns, by_keys.rows, by_keys.column_stride, by_keys.row_stride};
    const StridedMatrix v = all_.Cached(all_.operands.v, first_head_, keys);
    // The first tile gives every row its first result.
    size_t begin = first_query_;
    size_t end = end_query_;
    while (!is_first && begin < end && all_.Visible(begin).end <= keys.begin) ++begin;
    while (!is_first && begin < end && all_.Visible(end - 1).begin >= keys.end) --end;
    if (begin == end) return;

    const size_t end_head = first_head_ + tiling_.group;
    if (!tiling_.packs) {
      const size_t step = EvenShare(tiling_.group, kMostFewRows);
      for (size_t query = begin; query < end; ++query) {
        for (size_t head = first_head_; head < end_head; head += step) {
          AttendInPlace({head, query, std::min(step, end_head - head)}, keys, k, v, is_first);
        }
      }
      return;
    }
    const size_t packed_size = PackedSize(k.rows, k.columns);
    Pack(k, operand_);
    if (all_.scoring.operand_scale != 1) Scale({operand_}, all_.scoring.operand_scale, operand_, packed_size, 1);
    tiling_.value_kernel->pack(v, operand_ + packed_size);
    const size_t step = EvenShare(end - begin, Tiling::kQueriesAtOnce, Float32Kernel().mr);
    for (size_t head = first_head_; head < end_head; ++head) {
      for (size_t query = begin; query < end; query += step) {
        AttendPacked({head, query, std::min(step, end - query)}, keys, operand_ + packed_size, is_first);
      }
    }
  }

  void AttendInPlace(const Block& block, Range keys, const StridedMatrix& k, const StridedMatrix& v, bool is_first) {
    const View& q = all_.operands.q;
    const size_t stride = tiling_.scores_stride();
    Scale({all_.At(q, block.head, block.query), false, StrideOfBlock(q)}, all_.scoring.operand_scale, operand_, k.rows,
          block.rows);
    MultiplyFewRows({operand_, block.rows, k.rows, k.rows, 1}, k, scores_, stride, /*accumulates=*/false);
    Weigh(block, keys, is_first);
    MultiplyFewRows({scores_, block.rows, v.rows, stride, 1}, v, all_.At(y_, block.head, block.query),
                    StrideOfBlock(y_),
                    /*accumulates=*/!is_first);
  }

  void AttendPacked(const Block& block, Range keys, const float* packed_v, bool is_first) {
    const View& q = all_.operands.q;
    const auto count = static_cast<size_t>(keys.size());
    const size_t stride = tiling_.scores_stride();
    RunGemm({block.rows, count, tiling_.key_size, all_.At(q, block.head, block.query), StrideOfBlock(q), operand_,
             scores_, stride});
    Weigh(block, keys, is_first);
    const Microkernel& kernel = *tiling_.value_kernel;
    if (kernel.pack_left != nullptr) {
      kernel.pack_left({scores_, block.rows, count, stride, 1}, scores_, kernel.TermsIn(stride));
    }
    float* const y = all_.At(y_, block.head, block.query);
    RunGemm({.rows = block.rows,
             .columns = tiling_.value_size,
             .depth = count,
             .a = scores_,
             .a_stride = kernel.TermsIn(stride),
             .packed_b = packed_v,
             .c = y,
             .c_stride = StrideOfBlock(y_),
             .addend = is_first ? nullptr : y,
             .kernel = &kernel});
  }

  void Weigh(const Block& block, Range keys, bool is_first) {
    const Scoring& scoring = all_.scoring;
    std::array<Range, Tiling::kQueriesAtOnce> visible;  // NOLINT(*-member-init)
    for (size_t row = 0; row < block.rows; ++row) {
      const auto [begin, end] = all_.Visible(block.query + (tiling_.packs ? row : 0));
      visible[row] = {std::clamp(begin, keys.begin, keys.end) - keys.begin,
                      std::clamp(end, keys.begin, keys.end) - keys.begin};
    }
    const View& mask = all_.operands.mask;
    ScoreTile tile{.scores = scores_,
                   .rows = block.rows,
                   .keys = static_cast<size_t>(keys.size()),
                   .stride = tiling_.scores_stride(),
                   .visible = visible.data(),
                   .scale = scoring.softcap > 0 ? scoring.softcap : scoring.score_scale,
                   .bias = {nullptr, mask.strides[View::kColumns] == 0, StrideOfBlock(mask)},
                   .flags = nullptr,
                   .zero_if_nan = scoring.undefined == Scoring::Undefined::kZero,
                   .running = Running(block.head, block.query),
                   .y = all_.At(y_, block.head, block.query),
                   .y_stride = StrideOfBlock(y_),
                   .y_columns = is_first ? 0 : tiling_.value_size};
    if (mask.element_size == 1) {
      tile.flags = all_.At<uint8_t>(mask, block.head, block.query, keys.begin);
    } else {
      tile.bias.data = all_.At(mask, block.head, block.query, keys.begin);
    }
    for (size_t row = 0; scoring.softcap > 0 && row < block.rows; ++row) {
      float* const scores = scores_ + row * tile.stride;
      Scale({scores}, scoring.score_scale / scoring.softcap, scores, tile.keys, 1);
      Activate({.kind = Activation::Kind::kTanh}, scores, scores, tile.keys);
    }
    WeighScores(tile);
  }

  static void Scale(Row x, float factor, float* y, size_t count, size_t rows) {
    Combine(Arithmetic::kMul, x, {&factor, true}, {}, y, count, rows);
  }

  const Queries& all_;
  const Tiling& tiling_;
  size_t first_head_;
  size_t first_query_;
  size_t end_query_;
  View y_;
  float* scores_;
  float* operand_;  // The packed keys and then the packed values, or else the scaled queries.
  std::array<RunningSoftmax, Tiling::kMostItemRows> running_;
};

// The results of the parts of the keys, as [row, part].
struct Partials {
  Partials(const Tiling& tiling, float* memory)
      : tiling(tiling),
        means(memory),
        softmaxes(reinterpret_cast<RunningSoftmax*>(memory + tiling.rows() * tiling.key_parts * tiling.value_size)) {}

  size_t IndexOf(size_t batch_row, size_t head, size_t query) const {
    return ((batch_row * tiling.heads + head) * tiling.queries + query) * tiling.key_parts;
  }

  // Where the means go, for one row of the batch and one part.
  View MeansOf(size_t batch_row, size_t part) const {
    View view(means + (IndexOf(batch_row, 0, 0) + part) * tiling.value_size);
    view.strides[kHeadAxis] = IndexOf(0, 1, 0) * tiling.value_size;
    view.strides[View::kRows] = IndexOf(0, 0, 1) * tiling.value_size;
    return view;
  }

  const Tiling& tiling;
  float* means;
  RunningSoftmax* softmaxes;
};

}  // namespace

View SplitHeads(const View& x, size_t heads) {
  View split = x.Swapped(kHeadAxis - 1, kHeadAxis);
  split.extents[kHeadAxis] = heads;
  split.extents[View::kColumns] /= heads;
  split.strides[kHeadAxis] = split.columns() * x.strides[View::kColumns];
  return split;
}

void Scoring::SetScale(double of_operands, double of_scores) {
  const bool shrinks = std::abs(of_operands) < 1;
  operand_scale = static_cast<float>(shrinks ? of_operands : 1);
  score_scale = static_cast<float>(shrinks ? of_scores : of_scores * of_operands);
}

Attender::Attender(const AttentionOperands& largest, const Scoring& scoring, const Settings& settings)
    : scoring_(scoring), value_kernel_(KernelFor(settings.encoding)) {
  const Tiling tiling(largest, scoring, value_kernel_);
  packs_ = tiling.packs;
  team_ = Team(settings.threads, tiling.Work());
  workspace_size_ = tiling.LargestWorkspace(team_);
}

void Attender::Run(ThreadPool pool, const AttentionOperands& operands, const Sequences& sequences,
                   float* workspace) const {
  if (operands.y.Count() == 0) return;
  const Tiling tiling(operands, scoring_, value_kernel_);
  if (tiling.keys == 0) return CopyZeros(team_, pool, operands.y);
  const Team team = team_.For(tiling.Work());
  const size_t scratch_size = tiling.scratch_size();
  const auto queries_of = [&](size_t batch_row) {
    return Queries(operands, scoring_, tiling, batch_row, sequences(batch_row));
  };

  if (tiling.key_parts == 1) {
    const size_t parts = tiling.CountQueryParts(team);
    return team.ForEach(pool, tiling.groups() * parts, [&](size_t index, size_t member) {
      // Later queries see more keys, so they start first.
      const size_t part = parts - 1 - index % parts;
      const size_t first = index / parts * tiling.group;
      const Queries all = queries_of(first / tiling.heads);
      Item item(all, first % tiling.heads, tiling.queries * part / parts, tiling.queries * (part + 1) / parts,
                operands.y, workspace + member * scratch_size);
      item.Attend(0);
      item.ForEachRow([&](size_t head, size_t query, RunningSoftmax softmax) { all.Finish(head, query, softmax.sum); });
    });
  }

  const Partials partials(tiling, workspace + team.size() * scratch_size);
  team.ForEach(pool, tiling.groups() * tiling.key_parts, [&](size_t index, size_t member) {
    // Neighbouring items take the same tokens, whose heads are neighbours in a growing cache.
    const size_t part = index / tiling.groups();
    const size_t first = index % tiling.groups() * tiling.group;
    const size_t batch_row = first / tiling.heads;
    const Queries all = queries_of(batch_row);
    Item item(all, first % tiling.heads, 0, tiling.queries, partials.MeansOf(batch_row, part),
              workspace + member * scratch_size);
    item.Attend(part);
    item.ForEachRow([&](size_t head, size_t query, RunningSoftmax softmax) {
      partials.softmaxes[partials.IndexOf(batch_row, head, query) + part] = softmax;
    });
  });
  for (size_t row = 0; row < tiling.rows(); ++row) {
    const size_t index = row * tiling.key_parts;
    queries_of(row / tiling.queries / tiling.heads)
        .Merge(row / tiling.queries % tiling.heads, row % tiling.queries, partials.softmaxes + index,
               partials.means + index * tiling.value_size);
  }
}

}  // namespace mortise::aicore
