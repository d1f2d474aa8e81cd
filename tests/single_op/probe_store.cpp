// Shows tests what a store is given: bytes in a format that it asks for, attributes, and built-in operators whole.
#include <algorithm>
#include <cstring>

#include "mortise/plugin.hpp"

namespace mortise {
namespace {

Status Accept(Node /*node*/) { return Ok(); }

void CopyBytes(const KernelContext& context) {
  const Value input = context.Input(0);
  const MutableValue output = context.Output(0);
  if (input.byte_size() != output.byte_size()) Fail("got ", input.byte_size(), " bytes, for ", output.byte_size());
  std::memcpy(output.mutable_data(), input.data(), input.byte_size());
}

void AskForFormat(StoreSession& /*session*/, Node node, const RunningParam& param) {
  param.input(0).format = static_cast<int32_t>(node.IntAttr("format"));
}

void AnswerInFormat(StoreSession& /*session*/, Node node, const RunningParam& param) {
  param.output(0).format = static_cast<int32_t>(node.IntAttr("format"));
  param.output(0).byte_size = DenseByteSize(node.Input(0).type(), node.Input(0).size());
}

Status RefuseWithAttributes(Node node) {
  std::string text;
  for (const MortiseAttribute* attribute : node.attributes()) {
    const Value value(attribute->value);
    text += StrCat(" ", attribute->name, value.dims(), "=");
    for (size_t i = 0; i < value.size(); ++i) {
      if (i > 0) text += ",";
      if (value.type() == DataType::kString) text += value.strings()[i];
      if (value.type() == DataType::kInt64) text += StrCat(value.data<int64_t>()[i]);
      if (value.type() == DataType::kFloat32) text += StrCat(value.data<float>()[i]);
    }
  }
  return Refuse("attributes:", text);
}

std::vector<Op> Ops() {
  std::vector<Op> ops{
      Op("ReadStored", Accept, CopyBytes).Plan(AskForFormat),
      Op("WriteStored", Accept, CopyBytes).Plan(AnswerInFormat),
      Op("ShowAttributes", RefuseWithAttributes, CopyBytes),
      Op("Conv2D", RefuseWithAttributes, CopyBytes),
      Op("MaxPoolV3", RefuseWithAttributes, CopyBytes),
      // The wrong answer tells a test who computed it.
      Op("SoftmaxV2", CheckFloat32, CopyBytes),
      Op("ClipByValue", CheckFloat32, CopyBytes),
      Op("RmsNorm", CheckFloat32, CopyBytes),
  };
  for (Op& op : ops) op.Domain("ascend").AllAttributes();
  ops.push_back(Op("QuickGelu", RefuseWithAttributes, CopyBytes).Domain("com.microsoft").AllAttributes());
  ops.push_back(Op("Gelu", CheckFloat32, CopyBytes).Domain("com.microsoft"));
  ops.push_back(Op("Binarizer", RefuseWithAttributes, CopyBytes).Domain("ai.onnx.ml").AllAttributes());
  return ops;
}

class ProbeStore final : public KernelStore {
 public:
  ProbeStore() : KernelStore({.name = "ascend_probe", .version = "1", .compatibility_key = "1"}, Ops()) {}
};

}  // namespace
}  // namespace mortise

MORTISE_PLUGIN(mortise::ProbeStore)
