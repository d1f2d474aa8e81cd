#include "frontend/single_op/operator_facts.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "frontend/single_op/single_op_model.hpp"

namespace mortise::host {
namespace {

constexpr const char* kAnyShape = "[-2]";

OperatorFact ShapeFact(std::string field, const std::optional<Shape>& shape, const std::vector<DimRange>& ranges) {
  if (!shape) return {std::move(field), kAnyShape};
  const auto describe = [](const DimRange& range) {
    return range.low == range.high ? StrCat(range.low) : StrCat(range.low, "~", range.high);
  };
  return {std::move(field), StrCat("[", Join(ranges, ",", describe), "]"), ranges};
}

void AddTensor(const std::string& name, const SingleOpTensorDesc& tensor, OperatorFacts& facts) {
  if (tensor.is_absent()) return;
  facts.push_back({name + " type", NameOf(tensor.data_type)});
  facts.push_back({name + " format", std::string(FormatName(tensor.format))});
  facts.push_back(ShapeFact(name + " shape", tensor.shape, tensor.ranges));
  if (tensor.origin_format != tensor.format) {
    facts.push_back({name + " origin format", std::string(FormatName(tensor.origin_format))});
    facts.push_back(ShapeFact(name + " origin shape", tensor.origin_shape, tensor.origin_ranges));
  }
  if (tensor.constant) {
    facts.push_back(
        {name + " constant bytes", Join(tensor.constant->bytes(), " ", [](uint8_t byte) { return int{byte}; })});
  }
}

bool Serves(const OperatorFact& compiled, const OperatorFact& wanted) {
  if (compiled.value == wanted.value || (compiled.value == kAnyShape && wanted.ranges)) return true;
  const auto holds = [](const DimRange& outer, const DimRange& inner) {
    return outer.low <= inner.low && (outer.high == MORTISE_UNKNOWN || (inner.high >= 0 && inner.high <= outer.high));
  };
  return compiled.ranges && wanted.ranges && std::ranges::equal(*compiled.ranges, *wanted.ranges, holds);
}

}  // namespace

OperatorFacts FactsOf(const SingleOpBuildParam& entry) {
  const SingleOpBuildParam complete = CompleteSingleOp(entry);
  OperatorFacts facts{{"op", complete.op}};
  for (size_t i = 0; i < complete.inputs.size(); ++i) AddTensor(StrCat("input ", i), complete.inputs[i], facts);
  for (size_t i = 0; i < complete.outputs.size(); ++i) AddTensor(StrCat("output ", i), complete.outputs[i], facts);
  for (const SingleOpAttr& attr : complete.attrs)
    facts.push_back({StrCat("attribute '", attr.name, "'"), ValueToString(attr)});
  return facts;
}

std::vector<std::string> Differences(const OperatorFacts& compiled, const OperatorFacts& wanted) {
  std::vector<std::string> differences;
  for (const OperatorFact& fact : wanted) {
    const auto has = std::ranges::find(compiled, fact.field, &OperatorFact::field);
    if (has != compiled.end() && Serves(*has, fact)) continue;
    differences.push_back(
        StrCat(fact.field, " is ", has != compiled.end() ? has->value : "absent", ", wanted ", fact.value));
  }
  for (const OperatorFact& fact : compiled) {
    if (std::ranges::contains(wanted, fact.field, &OperatorFact::field)) continue;
    differences.push_back(StrCat(fact.field, " is ", fact.value, ", wanted absent"));
  }
  return differences;
}

}  // namespace mortise::host
