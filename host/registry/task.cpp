#include "registry/task.hpp"

#include "base/error.hpp"
#include "registry/abi_node.hpp"
#include "registry/stream.hpp"
#include "task.pb.h"

namespace mortise::host {
namespace {

// The value is a vector of bytes. Its dims point to `length`, which the caller keeps alive.
MortiseValue ToAbi(const DerivedConstant& constant, const int64_t* length) {
  return {.struct_size = sizeof(MortiseValue),
          .name = constant.key.c_str(),
          .flags = MORTISE_VALUE_CONSTANT,
          .data_type = MORTISE_UINT8,
          .format = MORTISE_FORMAT_ND,
          .rank = 1,
          .dims = length,
          .memory_space = constant.on_device ? constant.memory_space : MORTISE_HOST_MEMORY,
          .handle = (constant.on_device ? constant.on_device : constant.host_bytes).get(),
          .byte_size = constant.size};
}

void Upload(StoreSession& session, DerivedConstant& constant, const int64_t* length) {
  DerivedConstant uploaded = constant;
  uploaded.on_device = session.Allocate(constant.memory_space, constant.size);
  if (!constant.is_to_be_saved) uploaded.host_bytes = {};
  Stream stream(session);
  stream.Copy(ToAbi(constant, length), ToAbi(uploaded, length));
  stream.Wait();
  constant = std::move(uploaded);
}

}  // namespace

Task::Task(StoreSession& session, Kind kind, std::string bytes, ConstantList constants)
    : session_(session), definition_(std::make_unique<proto::TaskDef>()), constants_(std::move(constants)) {
  definition_->set_type(kind == Kind::kPlanned ? proto::TaskDef::KERNEL : proto::TaskDef::KERNEL_EX);
  definition_->set_private_def(std::move(bytes));
  definition_->set_store(session.name());

  if (session.target() != nullptr) {
    task_.launch = [](void* /*self*/, const MortiseLaunch* /*launch*/) -> MortiseStatus* { return nullptr; };
    return;
  }
  std::vector<int64_t> lengths(constants_.size());
  std::vector<MortiseValue> values;
  for (size_t i = 0; i < constants_.size(); ++i) {
    DerivedConstant& constant = *constants_[i];
    lengths[i] = static_cast<int64_t>(constant.size);
    if (constant.memory_space != MORTISE_HOST_MEMORY && !constant.on_device) Upload(session, constant, &lengths[i]);
    values.push_back(ToAbi(constant, &lengths[i]));
    definition_->add_constant_keys(constant.key);
  }
  const std::string& saved = definition_->private_def();
  CheckCall("LoadTask", session.Call(session.store().table().load_task, saved.data(), saved.size(),
                                     OperandList(values).data(), values.size(), &task_));
  if (task_.launch != nullptr) return;
  if (task_.release != nullptr) task_.release(task_.self);
  Throw(Code::kFailed, "LoadTask succeeded without a launch function");
}

Task::~Task() {
  const Turnstile::Turn turn = session_.calling_.Enter();
  if (task_.release != nullptr) task_.release(task_.self);
}

void LaunchOnce(const MortiseTask& task, const std::vector<MortiseValue>& operands, size_t input_count,
                const MortiseThreadPool& pool, void* stream) {
  static constexpr int32_t kNeverCancelled = 0;
  const std::vector<const MortiseValue*> list = OperandList(operands);
  const MortiseRunContext context{sizeof context, stream, &pool, &kNeverCancelled};
  const MortiseLaunch launch{.struct_size = sizeof launch,
                             .inputs = list.data(),
                             .input_count = input_count,
                             .outputs = list.data() + input_count,
                             .output_count = list.size() - input_count - 1,
                             .workspace = list.back(),
                             .context = &context};
  const Status status = Consume(task.launch(task.self, &launch));
  // It is too late for a refusal, so that is a plain failure.
  if (!status.ok()) Throw(status.code() == Code::kUnsupported ? Code::kFailed : status.code(), status.message());
}

}  // namespace mortise::host
