#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "mortise/kernel.hpp"
#include "quantization/gguf.hpp"

namespace mortise::aicpu {

Status CheckDequantizePacked(Node node) {
  const std::string_view name = node.StringAttr("format");
  if (FindGgufFormat(name) != nullptr) return Ok();
  return Refuse("format is '", name, "'; those with a codebook (iq1, iq2 and iq3) are not implemented");
}

void DequantizePacked(const KernelContext& context) {
  const GgufFormat& format = *FindGgufFormat(context.node().StringAttr("format"));
  const Dims dims = context.node().IntsAttr("shape");
  if (dims.empty() || dims.back() % format.elements != 0)
    Fail("shape is ", dims, "; wanted a last size that is a multiple of ", format.elements);
  const int64_t blocks = Product(dims) / format.elements;
  ExpectDims(context.Input(0), "x", {blocks * format.bytes});

  const auto* x = context.Input(0).data<uint8_t>();
  const OutputElements<float> y(context.Output(0, dims));
  ParallelFor(context.pool(), blocks, format.elements,
              [&](int64_t block) { format.decode(x + block * format.bytes, y.data() + block * format.elements); });
}

}  // namespace mortise::aicpu
