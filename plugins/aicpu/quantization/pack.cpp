// Pack and Unpack. Along an axis, each group of codes is one number in their radix, and those numbers are a stream of
// bits, low ones first, that is cut into words.
#include <algorithm>
#include <bit>

#include "common/elements.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

struct Packing {
  Packing(Node node, DataType word_type) : word_bits(static_cast<int>(BitsOf(word_type))) {
    const int64_t bits = node.IntAttr("bits", 1);
    if (bits < 1 || bits > 8) Fail("bits is ", bits, "; wanted 1 to 8");
    radix = node.IntAttr("radix", int64_t{1} << bits);
    group_size = node.IntAttr("group_size", 1);
    if (radix < 2 || radix > 256) Fail("radix is ", radix, "; wanted 2 to 256");
    ExpectPositive(group_size, "group_size");
    for (int64_t i = 0; i < group_size; ++i) {
      if (__builtin_mul_overflow(group_limit, radix, &group_limit))
        Fail("a group of ", group_size, " codes in radix ", radix, " does not fit int64");
    }
    group_bits = std::bit_width(static_cast<uint64_t>(group_limit - 1));
  }

  int64_t WordCount(int64_t codes) const { return CeilDiv(CeilDiv(codes, group_size) * group_bits, word_bits); }

  int word_bits;
  int64_t radix;
  int64_t group_size;
  int64_t group_limit = 1;
  int group_bits;
};

// Bits on their way between groups and words. It holds one of each.
class BitQueue {
 public:
  int size() const { return size_; }
  void Push(uint64_t bits, int count) {
    bits_ |= static_cast<__uint128_t>(bits) << size_;
    size_ += count;
  }
  // Zeros make up for any that are missing.
  uint64_t Pop(int count) {
    const uint64_t low = static_cast<uint64_t>(bits_) & ((uint64_t{1} << count) - 1);
    bits_ >>= count;
    size_ = std::max(size_ - count, 0);
    return low;
  }

 private:
  __uint128_t bits_ = 0;
  int size_ = 0;
};

// The words and the codes of one lane are both `step` apart.
template <class Word>
void PackLane(const Packing& packing, const uint8_t* codes, int64_t count, int64_t step, Word* words) {
  BitQueue queue;
  for (int64_t first = 0, word = 0; first < count; first += packing.group_size) {
    const int64_t end = std::min(first + packing.group_size, count);
    int64_t group = 0;
    for (int64_t i = end; i-- > first;) {
      const int64_t code = codes[i * step];
      if (code >= packing.radix) Fail("the input holds ", code, "; wanted 0 to ", packing.radix - 1);
      group = group * packing.radix + code;
    }
    queue.Push(group, packing.group_bits);
    while (queue.size() >= (end == count ? 1 : packing.word_bits)) {
      words[word++ * step] = static_cast<Word>(queue.Pop(packing.word_bits));
    }
  }
}

template <class Word>
void UnpackLane(const Packing& packing, const Word* words, int64_t count, int64_t step, uint8_t* codes) {
  BitQueue queue;
  for (int64_t first = 0, word = 0; first < count; first += packing.group_size) {
    while (queue.size() < packing.group_bits) queue.Push(words[word++ * step], packing.word_bits);
    auto group = static_cast<int64_t>(queue.Pop(packing.group_bits));
    if (group >= packing.group_limit) Fail("a packed group is ", group, "; wanted 0 to ", packing.group_limit - 1);
    for (int64_t i = first; i < std::min(first + packing.group_size, count); ++i, group /= packing.radix) {
      codes[i * step] = static_cast<uint8_t>(group % packing.radix);
    }
  }
}

template <class Body>
void DispatchWord(DataType type, const Body& body) {
  if (type == DataType::kUint32) return body.template operator()<uint32_t>();
  body.template operator()<uint8_t>();
}

}  // namespace

void Pack(const KernelContext& context) {
  const Value x = context.Input(0);
  const Packing packing(context.node(), context.OutputType(0));
  const int64_t axis = ResolveAxis(context.node().IntAttr("axis"), x.rank());
  const MutableValue y = context.Output(0, WithDim(x.dims(), axis, packing.WordCount(x.dim(axis))));
  const Lanes from(x.dims(), axis);
  const Lanes to(y.dims(), axis);
  DispatchWord(y.type(), [&]<class Word> {
    for (int64_t lane = 0; lane < from.count(); ++lane) {
      PackLane(packing, x.data<uint8_t>() + from.Start(lane), from.length, from.inner,
               y.mutable_data<Word>() + to.Start(lane));
    }
  });
}

void Unpack(const KernelContext& context) {
  const Value x = context.Input(0);
  const Packing packing(context.node(), x.type());
  const int64_t axis = ResolveAxis(context.node().IntAttr("axis"), x.rank());
  const auto count = Scalar<int64_t>(context.Input(1), "count");
  if (count < 0 || count > x.dim(axis) * packing.word_bits || packing.WordCount(count) != x.dim(axis)) {
    Fail("count is ", count, ", which does not suit ", x.dim(axis), " words along axis ", axis);
  }
  const MutableValue y = context.Output(0, WithDim(x.dims(), axis, count));
  const Lanes from(x.dims(), axis);
  const Lanes to(y.dims(), axis);
  DispatchWord(x.type(), [&]<class Word> {
    for (int64_t lane = 0; lane < from.count(); ++lane) {
      UnpackLane(packing, x.data<Word>() + from.Start(lane), count, from.inner,
                 y.mutable_data<uint8_t>() + to.Start(lane));
    }
  });
}

}  // namespace mortise::aicpu
