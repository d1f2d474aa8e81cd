#include "tools/transfers.hpp"

#include "compiler/infer.hpp"
#include "graph/ge_names.hpp"
#include "graph/narrow.hpp"
#include "tools/random_inputs.hpp"

namespace mortise::host {
namespace {

std::string SpaceName(const Store& store, int32_t space) {
  return space == MORTISE_HOST_MEMORY ? "host" : StrCat(store.name(), ":", store.memory_space(space).name);
}

std::string FormatText(const Store& store, int32_t format) {
  if (format < MORTISE_FORMAT_PRIVATE) return std::string(FormatName(format));
  return StrCat(store.name(), ":format ", format - MORTISE_FORMAT_PRIVATE);
}

void AddTransfer(const Plan& plan, const Step& step, const Store& store, Transfers& result) {
  const MortiseValue& from = plan.operands[step.first_operand].value;
  const MortiseValue& to = plan.operands[step.first_operand + 1].value;
  if (step.kind == Step::Kind::kLaunch && !step.is_conversion) {
    result.conversions.push_back({from.name, std::string(NameOf(static_cast<DataType>(from.data_type))),
                                  std::string(NameOf(static_cast<DataType>(to.data_type))), to.byte_size,
                                  store.name()});
  } else if (step.is_conversion) {
    result.conversions.push_back(
        {from.name, FormatText(store, from.format), FormatText(store, to.format), to.byte_size, store.name()});
  } else {
    result.copies.push_back({from.name, SpaceName(store, from.memory_space), SpaceName(store, to.memory_space),
                             to.byte_size, store.name()});
  }
}

void AddOperands(const Plan& plan, const Step& step, const Store& store, Transfers& result) {
  const Model& model = result.executable->model();
  const Node& node = *step.node;
  for (size_t i = 0; i < step.input_count + step.output_count; ++i) {
    const ValueId id = i < step.input_count ? node.inputs[i] : node.outputs[i - step.input_count];
    if (id == kAbsent) continue;
    const auto& [value, source, index, varying] = plan.operands[step.first_operand + i];
    for (const ValueId same : {id, Declared(model, id)}) {
      const ValueType& open = model[same].type;
      if (value.rank >= 0) result.types[same] = {open.data_type, Shape(value.dims, value.dims + value.rank), open.kind};
    }
    if (source == Operand::Source::kFixed && value.handle == nullptr) continue;
    result.storage[{&node, Declared(model, id)}] = {FormatText(store, value.format),
                                                    SpaceName(store, value.memory_space)};
  }
  // A plan does not hold the values inside a group.
  const auto is_open = [&](ValueId id) { return id != kAbsent && !TypeOf(model, result.types, id).has_static_shape(); };
  for (const Node& member : node.members) {
    if (std::ranges::none_of(member.outputs, is_open)) continue;
    InferNode(model, result.executable->stores(), member, result.types, [](ValueId /*id*/) { return nullptr; });
  }
}

}  // namespace

Transfers FindTransfers(Session& session) {
  Transfers result{session.executable(0)};
  const ModelDesc& desc = session.whole_desc();
  std::vector<ValueType> types;
  bool is_guess = false;
  for (const Port& input : desc.inputs) {
    ValueType& type = types.emplace_back(desc.gears.empty() ? input.type : desc.gears[0].inputs[types.size()]);
    if (!type.has_static_shape()) is_guess = true;
    if (type.shape && !type.has_static_shape()) std::ranges::transform(input.ranges, type.shape->begin(), SmallSize);
    if (!type.is_plannable()) return result;
  }
  std::shared_ptr<const Plan> plan;
  try {
    if (!is_guess) std::tie(result.executable, plan) = session.Prepare(0, types);
    if (is_guess) plan = result.executable->Prepare(types).value_or(nullptr);
  } catch (const std::exception&) {
    // The model need not run at the shapes that were made up for it.
    if (!is_guess) throw;
  }
  if (!plan) return result;

  const std::vector<ValueId>& inputs = result.executable->model().graph.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) result.types[inputs[i]] = types[i];
  for (const Step& step : plan->steps) {
    if (step.store == kHostStore || step.kind == Step::Kind::kWait) continue;
    const Store& store = result.executable->stores()[step.store].store();
    if (step.kind == Step::Kind::kCopy || step.is_conversion ||
        IsWidthConversion(result.executable->model(), *step.node)) {
      AddTransfer(*plan, step, store, result);
    } else {
      AddOperands(*plan, step, store, result);
    }
  }
  return result;
}

}  // namespace mortise::host
