// Permutations of axes.
#include "common/attributes.hpp"
#include "common/cells.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

Walk Permuted(const Ints& dims, const Ints& order) {
  const Ints strides = RowMajorStrides(dims);
  Walk walk;
  for (const int64_t axis : order) walk.AddAxis(dims[axis], {strides[axis]});
  return walk;
}

int64_t BlockSize(const KernelContext& context) {
  ExpectRank(context.Input(0), "the input", 4);
  const int64_t block = context.node().IntAttr("blocksize");
  if (block < 1 || block > INT32_MAX) Fail("blocksize is ", block, "; wanted 1 to ", INT32_MAX);
  return block;
}

// Whether the channels run through the depth for each pixel of a block, rather than through the block for each depth.
bool IsDepthColumnRow(Node node) { return ChoiceIndex(node, "mode", {"DCR", "CRD"}) == 0; }

}  // namespace

void Transpose(const KernelContext& context) {
  const Value input = context.Input(0);
  const int64_t rank = input.rank();
  Ints reversed;
  for (int64_t axis = rank; axis-- > 0;) reversed.Append(axis);
  const Ints order =
      context.node().Attr("perm") ? ResolveAxes(PerAxis(context.node(), "perm", rank, 0), rank) : reversed;
  Ints dims;
  for (const int64_t axis : order) dims.Append(input.dim(axis));
  Rearrange(context, dims, Permuted(input.dims(), order));
}

void DepthToSpace(const KernelContext& context) {
  const int64_t block = BlockSize(context);
  const Dims dims = context.Input(0).dims();
  if (dims[1] % (block * block) != 0) Fail(dims[1], " channels do not fill blocks of ", block, " by ", block);
  const int64_t depth = dims[1] / (block * block);
  const Walk walk = IsDepthColumnRow(context.node())
                        ? Permuted({dims[0], block, block, depth, dims[2], dims[3]}, {0, 3, 4, 1, 5, 2})
                        : Permuted({dims[0], depth, block, block, dims[2], dims[3]}, {0, 1, 4, 2, 5, 3});
  Rearrange(context, {dims[0], depth, dims[2] * block, dims[3] * block}, walk);
}

void SpaceToDepth(const KernelContext& context) {
  const int64_t block = BlockSize(context);
  const Dims dims = context.Input(0).dims();
  if (dims[2] % block != 0 || dims[3] % block != 0) Fail("blocks of ", block, " do not tile shape ", dims);
  const int64_t height = dims[2] / block;
  const int64_t width = dims[3] / block;
  const Ints order = IsDepthColumnRow(context.node()) ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4};
  Rearrange(context, {dims[0], dims[1] * block * block, height, width},
            Permuted({dims[0], dims[1], height, block, width, block}, order));
}

}  // namespace mortise::aicpu
