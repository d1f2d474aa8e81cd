#include "planner/tasks.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "graph/attributes.hpp"
#include "mortise/bytes.hpp"
#include "registry/abi_node.hpp"

namespace mortise::host {
namespace {

constexpr size_t kMaxBufferSize = size_t{1} << 52;

bool IsKnownFormat(int32_t format) {
  constexpr std::array kStandard{MORTISE_FORMAT_ND, MORTISE_FORMAT_NHWC, MORTISE_FORMAT_NC1HWC0,
                                 MORTISE_FORMAT_FRACTAL_Z, MORTISE_FORMAT_FRACTAL_NZ};
  return format >= MORTISE_FORMAT_PRIVATE || std::ranges::contains(kStandard, format);
}

template <class Param>
std::vector<Param*> Pointers(std::vector<Param>& params) {
  std::vector<Param*> pointers;
  pointers.reserve(params.size());
  for (Param& param : params) pointers.push_back(&param);
  return pointers;
}

// The host plans memory by what the store answers here, so it checks every field first.
template <class Param>
void ApplyStorage(const Store& store, const Param& param, MortiseValue& operand) {
  if (!IsKnownFormat(param.format)) Throw(Code::kUnsupported, "it asked for the unknown format ", param.format);
  if (param.memory_space != MORTISE_HOST_MEMORY) store.memory_space(param.memory_space);
  operand.format = param.format;
  operand.memory_space = param.memory_space;
}

void CheckOutput(const TaskRecord& task, size_t index, const std::vector<MortiseValue>& operands) {
  const MortiseValue& dense = operands[task.inputs.size() + index];
  const MortiseOutputParam& output = task.outputs[index];
  if (output.byte_size > kMaxBufferSize || (output.format == MORTISE_FORMAT_ND && output.byte_size < dense.byte_size)) {
    Throw(Code::kFailed, "it gave output ", index, " ", output.byte_size, " bytes; ND needs ", dense.byte_size);
  }
  if (output.alignment != 0 && !std::has_single_bit(output.alignment)) {
    Throw(Code::kFailed, "it aligns output ", index, " to ", output.alignment, "; wanted a power of two");
  }
  if (output.alias == MORTISE_ALIAS_NONE) return;
  if (output.alias < MORTISE_ALIAS_VIEW || output.alias > MORTISE_ALIAS_APPEND) {
    Throw(Code::kUnsupported, "it asked for the unknown kind of alias ", output.alias);
  }
  const auto input = static_cast<size_t>(output.alias_input);
  if (input >= task.inputs.size() || operands[input].struct_size == 0 || task.inputs[input].unread != 0) {
    Throw(Code::kFailed, "it made output ", index, " an alias of input ", output.alias_input,
          ", which it does not read");
  }
}

// Identifies a node at its shapes, with the storage that its operands have before the store is asked.
// Compiled files hold these keys, so their bytes are part of that format.
std::string RecordKey(AbiNode& abi, const TypeMap& types) {
  ByteWriter key;
  key.PutBytes(abi.abi().op_type);
  for (const MortiseValue& operand : abi.operands()) {
    key.Put(operand.id);
    key.Put(operand.format);
    key.Put(operand.memory_space);
  }
  for (const auto& [id, type] : types) {
    if (type.shape) key.PutBytes(AsBytes<const int64_t>(*type.shape));
  }
  return key.bytes();
}

// `formats` are the defaults for an input and an output.
TaskRecord CalcParams(StoreSession& store, AbiNode& abi, const Written& from_compile,
                      std::pair<int32_t, int32_t> formats, ConstantTable& constants, std::string& planned) {
  const size_t input_count = abi.abi().input_count;
  TaskRecord record;
  record.inputs.assign(input_count, {sizeof(MortiseInputParam), formats.first, MORTISE_HOST_MEMORY, 0, -1, 0});
  for (const MortiseValue& output : abi.operands() | std::views::drop(input_count)) {
    record.outputs.push_back({sizeof(MortiseOutputParam), formats.second, MORTISE_HOST_MEMORY, output.byte_size});
  }
  const std::vector<MortiseInputParam*> inputs = Pointers(record.inputs);
  const std::vector<MortiseOutputParam*> outputs = Pointers(record.outputs);
  MortiseRunningParam param{sizeof param, inputs.data(), outputs.data()};
  Written written = store.CalcOpRunningParam(abi.get(), param, constants);
  for (const size_t released : from_compile.released_inputs) {
    if (released < input_count) record.inputs[released].unread = 1;
  }
  record.workspace_size = param.workspace_size;
  record.workspace_memory_space = param.workspace_memory_space;
  record.constants = from_compile.constants;
  record.constants.append_range(written.constants);
  planned = std::move(written.bytes);
  return record;
}

// Gives the operands the storage that the store chose. True if any output is more than a view.
bool ApplyParams(const Store& store, const TaskRecord& record, std::vector<MortiseValue>& operands) {
  const size_t input_count = record.inputs.size();
  if (input_count + record.outputs.size() != operands.size()) Throw(Code::kUnsupported, "its saved task does not fit");
  if (record.workspace_size > kMaxBufferSize)
    Throw(Code::kFailed, "it wants a workspace of ", record.workspace_size, " bytes");
  if (record.workspace_memory_space != MORTISE_HOST_MEMORY) store.memory_space(record.workspace_memory_space);
  bool has_work = false;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].struct_size == 0) continue;
    if (i < input_count) {
      ApplyStorage(store, record.inputs[i], operands[i]);
      continue;
    }
    const MortiseOutputParam& output = record.outputs[i - input_count];
    CheckOutput(record, i - input_count, operands);
    ApplyStorage(store, output, operands[i]);
    operands[i].byte_size = output.byte_size;
    has_work = has_work || output.alias != MORTISE_ALIAS_VIEW;
  }
  return has_work;
}

// The host works out byte sizes at launch, and knows nothing of a format's padding.
void RequireDenseOutputs(const TaskRecord& record, const std::vector<MortiseValue>& operands) {
  for (size_t i = 0; i < record.outputs.size(); ++i) {
    const MortiseValue& dense = operands[record.inputs.size() + i];
    if (dense.flags >= MORTISE_VALUE_LENGTH(0) && record.outputs[i].byte_size != dense.byte_size)
      Throw(Code::kUnsupported, "output ", i, " has a length, and is not dense");
  }
}

// `abi` shows how the inputs arrive.
void Build(CompiledModel& compiled, StoreId store_id, AbiNode& abi, const CompiledNode& node,
           std::pair<int32_t, int32_t> formats, NodeTask& result) {
  const Written& from_compile = node.written;
  StoreSession& store = (*compiled.stores)[store_id];
  StoreWork& work = compiled.work[store_id];
  const bool is_recording = compiled.recording == Recording::kOn;
  const bool may_be_saved = !result.has_lengths && (is_recording || !work.records.empty());
  const std::string key = may_be_saved ? RecordKey(abi, *result.types) : "";
  TaskRecord record;
  if (const auto saved = work.records.find(key); saved != work.records.end()) {
    record = saved->second;
    ApplyParams(store.store(), record, abi.operands());
  } else {
    std::string planned;
    abi.abi().compiled = from_compile.bytes.data();
    abi.abi().compiled_size = from_compile.bytes.size();
    // A conversion needs no weights.
    if (compiled.is_closed && abi.abi().op_type != std::string_view(MORTISE_TRANS_DATA))
      Throw(Code::kUnsupported, "no task was saved for it");
    if (const auto refusal = result.has_lengths ? store.CheckLengths(abi.get()) : std::nullopt)
      Throw(Code::kUnsupported, *refusal);
    record = CalcParams(store, abi, from_compile, formats, *node.constants, planned);
    if (result.has_lengths) RequireDenseOutputs(record, abi.operands());
    abi.abi().planned = planned.data();
    abi.abi().planned_size = planned.size();
    if (ApplyParams(store.store(), record, abi.operands())) record.bytes = store.GenerateTask(abi.get());
    if (is_recording) work.records[key] = record;
  }

  result.operands = abi.operands();
  for (MortiseValue& operand : result.operands) operand.handle = nullptr;
  result.inputs = std::move(record.inputs);
  result.outputs = std::move(record.outputs);
  result.workspace_size = record.workspace_size;
  result.workspace_memory_space = record.workspace_memory_space;
  if (record.bytes) {
    result.task =
        std::make_unique<Task>(store, Task::Kind::kPlanned, *std::move(record.bytes), std::move(record.constants));
  }
}

void ShowArrivals(AbiNode& abi, const std::vector<AbiStorage>& arrivals) {
  for (size_t i = 0; i < arrivals.size(); ++i) {
    MortiseValue& operand = abi.operands()[i];
    if (operand.struct_size == 0) continue;
    operand.format = arrivals[i].format;
    operand.memory_space = arrivals[i].memory_space;
  }
}

}  // namespace

std::shared_ptr<const NodeTask> MakeNodeTask(CompiledModel& compiled, const Node& node,
                                             std::shared_ptr<const TypeMap> types, std::vector<AbiStorage> arrivals,
                                             const Lengths* lengths) {
  auto result = std::make_shared<NodeTask>(std::move(types), std::move(arrivals));
  AbiNode abi(compiled.model, node, *result->types);
  abi.AddFlags([&](ValueId id) {
    const Varying* varying = lengths != nullptr ? lengths->Find(id) : nullptr;
    result->has_lengths = result->has_lengths || (varying != nullptr && varying->has_lengths());
    return (varying != nullptr ? varying->flags() : 0) | (compiled.state.contains(id) ? MORTISE_VALUE_STATE : 0);
  });
  ShowArrivals(abi, result->arrivals);
  Build(compiled, node.store, abi, *node.compiled, {MORTISE_FORMAT_ND, MORTISE_FORMAT_ND}, *result);
  return result;
}

std::shared_ptr<const NodeTask> MakeConversion(CompiledModel& compiled, StoreId store, ValueId value,
                                               const ValueType& type, AbiStorage from, int32_t to_format,
                                               uint32_t length_flags) {
  const Operator op{.domain = MORTISE_DOMAIN,
                    .type = MORTISE_TRANS_DATA,
                    .attributes = {IntAttr("dst_format", to_format), IntAttr("src_format", from.format)}};
  StoreSession& session = (*compiled.stores)[store];
  if (session.store().Find(op) == nullptr) return nullptr;

  const Node node{
      StrCat(op.type, " of ", compiled.model[value].name), std::make_shared<Operator>(op), {value}, {value}};
  auto result = std::make_shared<NodeTask>(std::make_shared<TypeMap>(TypeMap{{value, type}}), std::vector{from});
  AbiNode abi(compiled.model, node, *result->types);
  ShowArrivals(abi, result->arrivals);
  // The store must not read a constant's data here: the task may be launched on a copy in another format.
  for (MortiseValue& operand : abi.operands()) {
    operand.flags &= ~MORTISE_VALUE_CONSTANT;
    operand.handle = nullptr;
  }
  abi.operands()[1].format = to_format;
  if (session.CheckSupported(abi.get())) return nullptr;
  abi.AddFlags([&](ValueId /*id*/) { return length_flags; });
  result->has_lengths = length_flags != 0;
  Build(compiled, store, abi, {.constants = compiled.work[store].constants}, {from.format, to_format}, *result);
  if (result->inputs[0].format != from.format || result->outputs[0].format != to_format) {
    Throw(Code::kFailed, "it changed the formats of a TransData");
  }
  return result;
}

}  // namespace mortise::host
