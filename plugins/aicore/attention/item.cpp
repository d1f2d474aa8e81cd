#include "attention/item.hpp"

#include "simd/few_rows.hpp"

namespace mortise::aicore {
namespace {

StridedMatrix Transposed(const StridedMatrix& x) { return {x.data, x.columns, x.rows, x.column_stride, x.row_stride}; }

void ScaleRows(Row x, float factor, float* y, size_t count, size_t rows) {
  Combine(Arithmetic::kMul, x, {&factor, true}, {}, y, count, rows);
}

}  // namespace

// NOLINTNEXTLINE(*-member-init): only the softmaxes in use are set.
AttentionItem::AttentionItem(const BatchRow& row, Range heads, Range queries, const View& y, float* scratch)
    : row_(row),
      tiling_(row.tiling),
      heads_(heads),
      queries_(queries),
      y_(y),
      scores_(scratch),
      operand_(scratch + tiling_.scores_size()) {
  std::fill_n(softmaxes_.begin(), heads.size() * queries.size(), RunningSoftmax{-kInfinity, 0});
}

void AttentionItem::Attend(size_t key_part) {
  const Range keys = KeysOf(key_part);
  for (int64_t head = heads_.begin; keys.size() == 0 && head < heads_.end; ++head) {
    for (int64_t query = queries_.begin; query < queries_.end; ++query) {
      std::fill_n(row_.At(y_, head, query), tiling_.value_size, 0.0F);
    }
  }
  const auto step = static_cast<int64_t>(tiling_.tile);
  for (int64_t first = keys.begin; first < keys.end; first += step) {
    const Tile tile{{first, std::min(first + step, keys.end)}, first == keys.begin};
    const Range queries = tile.is_first ? queries_ : QueriesThatSee(tile);
    if (!tiling_.packs) {
      for (int64_t query = queries.begin; query < queries.end; ++query) AttendInPlace(tile, query);
    } else if (queries.size() > 0) {
      AttendPacked(tile, queries);
    }
  }
}

// Those of a block are neighbours.
RunningSoftmax& AttentionItem::SoftmaxOf(size_t head, size_t query) {
  head -= heads_.begin;
  query -= queries_.begin;
  return softmaxes_[tiling_.packs ? head * queries_.size() + query : query * heads_.size() + head];
}

Range AttentionItem::KeysOf(size_t part) const {
  const Range all{row_.Visible(queries_.begin).begin, row_.Visible(queries_.end - 1).end};
  // Tiles start at the same keys however the queries are shared, so that they round alike.
  if (tiling_.packs) return {all.begin - all.begin % static_cast<int64_t>(tiling_.tile), all.end};
  const size_t share = RoundUp(DivideUp(all.size(), tiling_.key_parts), 4);
  const auto start = [&](size_t index) { return std::min(all.begin + static_cast<int64_t>(index * share), all.end); };
  return {start(part), start(part + 1)};
}

Range AttentionItem::QueriesThatSee(const Tile& tile) const {
  Range queries = queries_;
  while (queries.size() > 0 && row_.Visible(queries.begin).end <= tile.keys.begin) ++queries.begin;
  while (queries.size() > 0 && row_.Visible(queries.end - 1).begin >= tile.keys.end) --queries.end;
  return queries;
}

void AttentionItem::AttendPacked(const Tile& tile, Range queries) {
  const View& q = row_.operands.q;
  const Microkernel& kernel = *tiling_.value_kernel;
  const size_t keys = tile.keys.size();
  const size_t stride = tiling_.scores_stride();
  const size_t packed_size = PackedSize(tiling_.key_size, keys);
  float* const packed_v = operand_ + packed_size;
  Pack(Transposed(row_.Cached(row_.operands.k, heads_.begin, tile.keys)), operand_);
  if (const float scale = row_.scoring.operand_scale; scale != 1)
    ScaleRows({operand_}, scale, operand_, packed_size, 1);
  kernel.pack(row_.Cached(row_.operands.v, heads_.begin, tile.keys), packed_v);

  const size_t step = EvenShare(queries.size(), Tiling::kQueriesAtOnce, Float32Kernel().mr);
  for (size_t head = heads_.begin; std::cmp_less(head, heads_.end); ++head) {
    for (size_t query = queries.begin; std::cmp_less(query, queries.end); query += step) {
      const size_t rows = std::min<size_t>(step, queries.end - query);
      RunGemm({rows, keys, tiling_.key_size, row_.At(q, head, query), StrideOfBlock(q), operand_, scores_, stride});
      Weigh(tile, {head, query, rows});
      if (kernel.pack_left != nullptr)
        kernel.pack_left({scores_, rows, keys, stride, 1}, scores_, kernel.TermsIn(stride));
      float* const y = row_.At(y_, head, query);
      RunGemm({.rows = rows,
               .columns = tiling_.value_size,
               .depth = keys,
               .a = scores_,
               .a_stride = kernel.TermsIn(stride),
               .packed_b = packed_v,
               .c = y,
               .c_stride = StrideOfBlock(y_),
               .addend = tile.is_first ? nullptr : y,
               .kernel = &kernel});
    }
  }
}

// Calls multiply(first row, rows, first key, those keys of `x`, what to prefetch), with rows and keys counted from the
// first of the item and of the tile. A decoding step waits for memory, and prefetching is fastest in the order of the
// addresses. So all heads go through a few keys at a time, and each fetches its share of the next few.
template <class Multiply>
void AttentionItem::StreamThrough(const View& x, Range keys, const Multiply& multiply) const {
  constexpr int64_t kKeysAtOnce = 16;
  const size_t key_stride = x.strides[View::kRows];
  const size_t groups = heads_.size() / tiling_.group;
  const bool has_heads_apart = key_stride == x.columns();
  const bool has_heads_between = key_stride == groups * x.columns() && x.strides[kHeadAxis] == x.columns();
  // Otherwise nothing is gained by taking few.
  const int64_t step = x.strides[View::kColumns] == 1 ? kKeysAtOnce : keys.size();
  const size_t most_rows = EvenShare(tiling_.group, kMostFewRows);
  std::array<const float*, Tiling::kQueriesAtOnce> starts;  // NOLINT(*-member-init)
  for (size_t group = 0; group < groups; ++group) {
    starts[group] = row_.Cached(x, heads_.begin + group * tiling_.group, keys).data;
  }
  for (int64_t key = 0; key < keys.size(); key += step) {
    const size_t count = std::min(step, keys.size() - key);
    const size_t next = (key + count) * key_stride;
    for (size_t group = 0; group < groups; ++group) {
      const StridedMatrix part{starts[group] + key * key_stride, count, x.columns(), key_stride,
                               x.strides[View::kColumns]};
      const float* upcoming = has_heads_apart ? starts[group] + next : nullptr;
      if (has_heads_between) upcoming = starts[0] + next + group * count * x.columns();
      for (size_t done = 0; done < tiling_.group; done += most_rows, upcoming = nullptr) {
        multiply(group * tiling_.group + done, std::min(most_rows, tiling_.group - done), key, part, upcoming);
      }
    }
  }
}

void AttentionItem::AttendInPlace(const Tile& tile, size_t query) {
  const View& q = row_.operands.q;
  const Block block{static_cast<size_t>(heads_.begin), query, static_cast<size_t>(heads_.size())};
  const size_t size = tiling_.key_size;
  const size_t stride = tiling_.scores_stride();
  ScaleRows({row_.At(q, block.head, query), false, StrideOfBlock(q)}, row_.scoring.operand_scale, operand_, size,
            block.rows);
  StreamThrough(row_.operands.k, tile.keys,
                [&](size_t first, size_t rows, size_t key, const StridedMatrix& k, const float* upcoming) {
                  MultiplyFewRows({.a = {operand_ + first * size, rows, size, size, 1},
                                   .b = Transposed(k),
                                   .c = scores_ + first * stride + key,
                                   .c_stride = stride,
                                   .upcoming = upcoming});
                });
  Weigh(tile, block);
  float* const y = row_.At(y_, block.head, query);
  StreamThrough(row_.operands.v, tile.keys,
                [&](size_t first, size_t rows, size_t key, const StridedMatrix& v, const float* upcoming) {
                  MultiplyFewRows({.a = {scores_ + first * stride + key, rows, v.rows, stride, 1},
                                   .b = v,
                                   .c = y + first * StrideOfBlock(y_),
                                   .c_stride = StrideOfBlock(y_),
                                   .accumulates = !tile.is_first || key > 0,
                                   .upcoming = upcoming});
                });
}

void AttentionItem::Weigh(const Tile& tile, const Block& block) {
  const Range keys = tile.keys;
  const Scoring& scoring = row_.scoring;
  std::array<Range, Tiling::kQueriesAtOnce> visible;  // NOLINT(*-member-init)
  for (size_t row = 0; row < block.rows; ++row) {
    const auto [begin, end] = row_.Visible(block.query + (tiling_.packs ? row : 0));
    visible[row] = {std::clamp(begin, keys.begin, keys.end) - keys.begin,
                    std::clamp(end, keys.begin, keys.end) - keys.begin};
  }
  const View& mask = row_.operands.mask;
  ScoreTile scored{.scores = scores_,
                   .rows = block.rows,
                   .keys = static_cast<size_t>(keys.size()),
                   .stride = tiling_.scores_stride(),
                   .visible = visible.data(),
                   .scale = scoring.softcap > 0 ? scoring.softcap : scoring.score_scale,
                   .bias = {nullptr, mask.strides[View::kColumns] == 0, StrideOfBlock(mask)},
                   .flags = nullptr,
                   .zero_if_nan = scoring.undefined == Scoring::Undefined::kZero,
                   .running = &SoftmaxOf(block.head, block.query),
                   .y = row_.At(y_, block.head, block.query),
                   .y_stride = StrideOfBlock(y_),
                   .y_columns = tile.is_first ? 0 : tiling_.value_size};
  if (mask.element_size == 1) {
    scored.flags = row_.At<uint8_t>(mask, block.head, block.query, keys.begin);
  } else {
    scored.bias.data = row_.At(mask, block.head, block.query, keys.begin);
  }
  for (size_t row = 0; scoring.softcap > 0 && row < block.rows; ++row) {
    float* const scores = scores_ + row * scored.stride;
    ScaleRows({scores}, scoring.score_scale / scoring.softcap, scores, scored.keys, 1);
    Activate({.kind = Activation::Kind::kTanh}, scores, scores, scored.keys);
  }
  WeighScores(scored);
}

}  // namespace mortise::aicore
