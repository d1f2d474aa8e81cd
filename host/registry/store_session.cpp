#include "registry/store_session.hpp"

#include <algorithm>
#include <deque>

#include "base/guarded.hpp"
#include "base/memory.hpp"
#include "registry/task.hpp"

namespace mortise::host {
namespace {

std::optional<std::string> ToRefusal(const char* method, MortiseStatus* answer) {
  const Status status = Consume(answer);
  if (status.ok()) return std::nullopt;
  if (status.code() == Code::kUnsupported) return status.message();
  if (status.code() == Code::kStoreLost) Throw(status.code(), method, " failed: ", status.message());
  return StrCat(method, " failed: ", status.message());
}

MortiseStatus* AddClaim(void* context, const char* op_type, const size_t* nodes, size_t count) {
  return Guarded([&] {
    if (op_type == nullptr || count == 0) Reject("a group needs a type and at least one node");
    static_cast<std::vector<GroupClaim>*>(context)->push_back({op_type, {nodes, nodes + count}});
  });
}

MortiseStatus* SetOutputType(void* context, size_t output, int32_t data_type, int32_t rank, const int64_t* dims) {
  return Guarded([&] {
    auto& types = *static_cast<std::vector<ValueType>*>(context);
    if (output >= types.size()) Reject("the shape rule set output ", output, "; the node has ", types.size());
    if (rank > kMaxRank) Reject("the shape rule gave rank ", rank, "; at most ", kMaxRank, " is allowed");
    types[output] = {static_cast<DataType>(data_type)};
    if (rank >= 0) types[output].shape.emplace(dims, dims + rank);
  });
}

bool LowersFloat32(const MortiseNode& node, DataType compute_type) {
  if (compute_type != DataType::kFloat16 && compute_type != DataType::kBFloat16) return false;
  const auto has = [&](DataType type) {
    const auto is_it = [&](const MortiseValue* value) {
      return value != nullptr && value->data_type == static_cast<int32_t>(type);
    };
    return std::ranges::any_of(std::span(node.inputs, node.input_count), is_it) ||
           std::ranges::any_of(std::span(node.outputs, node.output_count), is_it);
  };
  return has(DataType::kFloat32) && !has(compute_type);
}

// Planning uploads and converts constants. For a device that is not here, that only has to seem to work.
constexpr MortiseDeviceTable kAbsentDevice{
    .struct_size = sizeof(MortiseDeviceTable),
    .allocate = [](void*, void*, int32_t, uint64_t size, void** handle) -> MortiseStatus* {
      *handle = TryAllocate(size, kAlignment);
      return *handle != nullptr ? nullptr : MakeStatus(Code::kOutOfMemory, "out of memory");
    },
    .deallocate = [](void*, void*, int32_t, void* handle) { Deallocate(handle); },
    .create_stream = [](void*, void*, void**) -> MortiseStatus* { return nullptr; },
    .destroy_stream = [](void*, void*, void*) {},
    .copy = [](void*, void*, void*, const MortiseValue*, const MortiseValue*) -> MortiseStatus* { return nullptr; },
    .wait = [](void*, void*, void*, uint64_t*) -> MortiseStatus* { return nullptr; },
};

}  // namespace

StoreSession::StoreSession(const Store& store, StoreId id, const StoreOptions& options, const Log& log)
    : store_(store),
      id_(id),
      log_(log),
      device_id_(options.contains(MORTISE_OPTION_DEVICE_ID) ? options.at(MORTISE_OPTION_DEVICE_ID) : "0"),
      may_lower_precision_(options.at(MORTISE_OPTION_PRECISION) != "fp32"),
      target_(options.contains(MORTISE_OPTION_TARGET) ? store.FindTarget(options.at(MORTISE_OPTION_TARGET)) : nullptr) {
  const MortiseStore& table = store.table();
  if (table.max_concurrent_runs > 0) run_limit_.emplace(table.max_concurrent_runs);
  if (table.create_session == nullptr) return;
  CheckCall("CreateSession", table.create_session(table.self, AbiOptions(options).get(), &handle_));
}

StoreSession::~StoreSession() {
  copy_tasks_.clear();
  if (store_.table().destroy_session == nullptr) return;
  const Status status = Consume(Call(store_.table().destroy_session));
  if (!status.ok()) log_.Warn("store '", name(), "': DestroySession failed: ", status.message());
}

const MortiseDeviceTable& StoreSession::device() const { return target_ != nullptr ? kAbsentDevice : *store_.device(); }

std::optional<std::string> StoreSession::CheckSupported(const MortiseNode* node) {
  return ToRefusal("CheckSupported", Call(store_.table().check_supported, node));
}

std::optional<std::string> StoreSession::CheckAccuracySupported(const MortiseNode* node) {
  if (store_.table().check_accuracy_supported == nullptr) return std::nullopt;
  return ToRefusal("CheckAccuracySupported", Call(store_.table().check_accuracy_supported, node));
}

std::optional<std::string> StoreSession::CheckLengths(const MortiseNode* node) {
  if (!store_.lengths()) return "it takes no lengths at launch";
  return ToRefusal("CheckLengths", Call(store_.lengths()->check_lengths, node));
}

std::optional<std::string> StoreSession::CheckCompatibility(const std::string& key) {
  if (store_.table().check_compatibility != nullptr) {
    return OnBehalfOf(
        *this, [&] { return ToRefusal("CheckCompatibility", Call(store_.table().check_compatibility, key.c_str())); });
  }
  const Status answer = store_.CompareKey(key);
  return answer.ok() ? std::nullopt : std::optional(answer.message());
}

std::vector<GroupClaim> StoreSession::ClaimGroups(std::span<const MortiseNode* const> nodes) {
  std::vector<GroupClaim> claims;
  const MortiseGraph graph{sizeof graph, nodes.data(), nodes.size()};
  const MortiseGroupSink sink{sizeof sink, &claims, AddClaim};
  const auto ask = [&] { return ToRefusal("ClaimGroups", Call(store_.fusion()->claim_groups, &graph, &sink)); };
  if (const auto reason = OnBehalfOf(*this, ask)) {
    log_.Warn("store '", name(), "' fuses nothing: ", *reason);
    return {};
  }
  return claims;
}

std::expected<std::vector<ValueType>, std::string> StoreSession::Infer(const MortiseNode* node) {
  if (!store_.infer()) return std::unexpected("it has no shape rules");
  std::vector<ValueType> types(node->output_count);
  const MortiseTypeSink sink{sizeof sink, &types, SetOutputType};
  const Status status = Consume(Call(store_.infer()->infer, node, &sink));
  if (status.code() == Code::kUnsupported) return std::unexpected(status.message());
  if (!status.ok()) ThrowFromStore("", name(), status.code(), "its shape rule failed: " + status.message());
  return types;
}

std::vector<Written> StoreSession::CompileOp(std::span<const MortiseNode* const> nodes, ConstantTable& constants,
                                             const std::function<void(size_t node, size_t input)>& on_release) {
  std::vector<Written> results(nodes.size());
  if (store_.table().compile_op == nullptr) return results;
  std::deque<NodeWriter> writers;
  std::vector<const MortiseWriter*> list(nodes.size());
  for (size_t i = 0; i < list.size(); ++i)
    list[i] = writers.emplace_back(&constants, std::bind_front(std::cref(on_release), i)).get();
  CheckCall("CompileOp", Call(store_.table().compile_op, nodes.data(), list.data(), nodes.size()));
  for (size_t i = 0; i < nodes.size(); ++i) results[i] = std::move(writers[i].written());
  return results;
}

Written StoreSession::CalcOpRunningParam(const MortiseNode* node, MortiseRunningParam& param,
                                         ConstantTable& constants) {
  NodeWriter writer(&constants);
  CheckCall("CalcOpRunningParam", Call(store_.table().calc_op_running_param, node, &param, writer.get()));
  const auto compute_type = static_cast<DataType>(param.compute_type);
  if (!may_lower_precision_ && LowersFloat32(*node, compute_type)) {
    Throw(Code::kUnsupported, "it would compute float32 in ", NameOf(compute_type),
          ", which --precision does not allow");
  }
  return std::move(writer.written());
}

std::string StoreSession::GenerateTask(const MortiseNode* node) {
  NodeWriter writer;
  CheckCall("GenerateTask", Call(store_.table().generate_task, node, writer.get()));
  return std::move(writer.written().bytes);
}

std::unique_ptr<Task> StoreSession::MakeSingleOpTask(const MortiseNode* node) {
  if (target_ != nullptr) Throw(Code::kUnsupported, "it only compiles in this session");
  if (store_.table().gen_single_op_run_task == nullptr) Throw(Code::kUnsupported, "it has no GenSingleOpRunTask");
  NodeWriter writer;
  CheckCall("GenSingleOpRunTask", Call(store_.table().gen_single_op_run_task, node, writer.get()));
  return std::make_unique<Task>(*this, Task::Kind::kSingleOp, std::move(writer.written().bytes), ConstantList());
}

const Task& StoreSession::MemCopyTask(size_t count) {
  const std::scoped_lock lock(copy_tasks_mutex_);
  std::unique_ptr<Task>& task = copy_tasks_[count];
  if (task) return *task;
  if (store_.table().gen_mem_copy_task == nullptr) Throw(Code::kUnsupported, "it has no GenMemCopyTask");
  NodeWriter writer;
  CheckCall("GenMemCopyTask", Call(store_.table().gen_mem_copy_task, count, writer.get()));
  task = std::make_unique<Task>(*this, Task::Kind::kSingleOp, std::move(writer.written().bytes), ConstantList());
  return *task;
}

Buffer StoreSession::Allocate(int32_t memory_space, size_t size, size_t alignment, const RunControl& control) {
  if (memory_space == MORTISE_HOST_MEMORY) return Buffer::Allocate(size, std::max(alignment, kAlignment));
  // Drivers refuse empty buffers.
  const size_t asked = std::max(size, store_.memory_space(memory_space).alignment);
  void* handle = nullptr;
  CheckCall("Allocate", CallInRun(control, device().allocate, memory_space, asked, &handle));
  const auto release = [this, memory_space](void* owned) { Call(device().deallocate, memory_space, owned); };
  return {{handle, release}, size, {Space{id_, memory_space}}};
}

}  // namespace mortise::host
