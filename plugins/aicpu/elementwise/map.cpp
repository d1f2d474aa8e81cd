#include "elementwise/map.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "common/attributes.hpp"
#include "common/parallel.hpp"
#include "common/walk.hpp"

namespace mortise::aicpu::blocks {
namespace {

// Holds one block of an operand that the loop cannot use in place, because it has another type or is broadcast.
class Buffer {
 public:
  // The `count` elements from `offset` on, or that many copies of the first.
  const void* Load(const Source& source, int64_t offset, bool repeats, int64_t count, DataType type) {
    const void* stored = static_cast<const char*>(source.data) + DenseByteSize(source.type, offset);
    if (source.type == type && !repeats) return stored;
    Convert(source.type, stored, type, bytes_.data(), repeats ? 1 : count);
    if (repeats) Repeat(DenseByteSize(type, 1), DenseByteSize(type, count));
    return bytes_.data();
  }

  // Has `write` make the `count` elements from `offset` on.
  template <class Write>
  void Store(const Target& target, int64_t offset, int64_t count, DataType type, const Write& write) {
    void* stored = static_cast<char*>(target.data) + DenseByteSize(target.type, offset);
    if (target.type == type) return write(stored);
    write(bytes_.data());
    Convert(type, bytes_.data(), target.type, stored, count);
  }

 private:
  void Repeat(size_t filled, size_t size) {
    for (; filled < size; filled *= 2) std::memcpy(&bytes_[filled], bytes_.data(), std::min(filled, size - filled));
  }

  alignas(double) std::array<std::byte, kLength * sizeof(double)> bytes_;
};

// Before opset 7, the second operand lines up with the first at `axis`, and PRelu's slopes with the channels.
Ints AlignSecondOperand(const KernelContext& context) {
  const Node node = context.node();
  const Value a = context.Input(0);
  const Value b = context.Input(1);
  Ints dims = b.dims();
  if (node.version() >= 7) return dims;
  int64_t axis = a.rank() - b.rank();
  if (Flag(node, "broadcast") && node.Attr("axis")) axis = ResolveAxis(node.IntAttr("axis"), a.rank());
  if (node.Is("PRelu") && b.rank() == 1) axis = 1;
  for (int64_t end = axis + b.rank(); end < a.rank(); ++end) dims.Append(1);
  return dims;
}

}  // namespace

void Map(const KernelContext& context, LoopTypes types, UnaryLoop loop) {
  const Source x = SourceOf(context.Input(0));
  const Target y = TargetOf(context.Output(0, x.dims));
  ParallelRanges(context.pool(), Product(x.dims), 1, [&](int64_t begin, int64_t end) {
    Buffer x_buffer;
    Buffer y_buffer;
    for (int64_t at = begin; at < end; at += kLength) {
      const int64_t count = std::min(kLength, end - at);
      const void* x_block = x_buffer.Load(x, at, false, count, types.operand);
      y_buffer.Store(y, at, count, types.result, [&](void* y_block) { loop(x_block, y_block, count); });
    }
  });
}

void Zip(const KernelContext& context, LoopTypes types, BinaryLoop loop) {
  const Source a = SourceOf(context.Input(0));
  const Ints b_dims = AlignSecondOperand(context);
  const Source b{context.Input(1).type(), b_dims, context.Input(1).data()};
  Zip(context.pool(), a, b, TargetOf(context.Output(0, BroadcastDims(a.dims, b.dims))), types, loop);
}

void Zip(ThreadPool pool, Source a, Source b, Target y, LoopTypes types, BinaryLoop loop) {
  const Walk walk = Walk::Broadcast(y.dims, {a.dims, b.dims});
  ParallelRanges(pool, walk.size(), 1, [&](int64_t begin, int64_t end) {
    Buffer a_buffer;
    Buffer b_buffer;
    Buffer y_buffer;
    for (int64_t at = begin, count = 0; at < end; at += count) {
      count = std::min({kLength, end - at, walk.row_length() - at % walk.row_length()});
      const Walk::Offsets offsets = walk.At(at);
      const void* a_block = a_buffer.Load(a, offsets[0], walk.step(0) == 0, count, types.operand);
      const void* b_block = b_buffer.Load(b, offsets[1], walk.step(1) == 0, count, types.operand);
      y_buffer.Store(y, at, count, types.result, [&](void* y_block) { loop(a_block, b_block, y_block, count); });
    }
  });
}

}  // namespace mortise::aicpu::blocks
