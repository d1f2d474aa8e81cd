#include "tools/dump/dumper.hpp"

#include <chrono>

#include "base/error.hpp"
#include "base/files.hpp"
#include "mortise/bytes.hpp"
#include "tools/dump/config.hpp"
#include "tools/dump/dump_file.hpp"
#include "tools/dump/true_type.hpp"

namespace mortise::host {
namespace {

template <class Message>
DumpTensor Resolve(const Message& operand, std::span<const std::string_view> slots) {
  const auto dims = [](const aicpu::dump::Shape& shape) { return Shape(shape.dim().begin(), shape.dim().end()); };
  const std::string_view slot = slots[operand.address() / kSlotSize];
  DumpTensor tensor{operand.data_type(), operand.format(), dims(operand.shape()), dims(operand.origin_shape()),
                    slot.substr(0, operand.size())};
  if (!operand.has_true_type()) return tensor;
  // Only a run tells how many bytes a string or a sequence takes.
  const ValueType& type = tensor.true_type.emplace(ReadTrueType(operand.true_type()));
  if (type.is_known())
    tensor.bytes = type.is_plannable() ? slot.substr(0, CheckedByteSize(type.data_type, *type.shape)) : slot;
  tensor.origin_shape = tensor.shape = {std::ssize(tensor.bytes)};
  return tensor;
}

DumpFile Resolve(const aicpu::dump::Task& task, std::span<const std::string_view> slots, uint64_t time) {
  DumpFile dump{task.op().op_name(), time};
  for (const aicpu::dump::Input& input : task.input()) dump.inputs.push_back(Resolve(input, slots));
  for (const aicpu::dump::Output& output : task.output()) {
    DumpTensor& tensor = dump.outputs.emplace_back(Resolve(output, slots));
    if (output.original_output_index() < 0) continue;
    tensor.maker = {output.original_name(), static_cast<uint32_t>(output.original_output_index())};
    tensor.origin_format = output.original_output_format();
  }
  return dump;
}

}  // namespace

struct Dumper::LoadedPlan {
  aicpu::dump::OpMappingInfo info;
  DumpSteps steps{info.dump_step()};
  std::map<uint32_t, const aicpu::dump::Task*> tasks;
};

void Dumper::Receive(aicpu::dump::OpMappingInfo info) {
  const std::scoped_lock lock(mutex_);
  if (info.flag() == 0) {
    plans_.erase(info.plan_id());
    return;
  }
  auto plan = std::make_shared<LoadedPlan>(std::move(info));
  for (const aicpu::dump::Task& task : plan->info.task()) {
    if (!task.end_graph()) plan->tasks[task.task_id()] = &task;
  }
  plans_[plan->info.plan_id()] = plan;
}

// The time is all that tells apart the files of a task in a loop.
uint64_t Dumper::UniqueTime() {
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch());
  return last_time_ = std::max<uint64_t>(now.count(), last_time_ + 1);
}

void Dumper::Execute(uint64_t plan_id, uint32_t task_id, std::span<const std::string_view> slots) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const LoadedPlan> plan = plans_.at(plan_id);
  const uint64_t time = UniqueTime();
  lock.unlock();

  const aicpu::dump::OpMappingInfo& info = plan->info;
  const auto step = ByteReader(slots[info.step_id_addr() / kSlotSize]).Get<uint64_t>();
  if (!plan->steps.Contains(step)) return;
  const aicpu::dump::Task& task = *plan->tasks.at(task_id);
  std::filesystem::path path = info.dump_path();
  if (info.has_model_name()) path = path / DumpName(info.model_name()) / StrCat(info.model_id()) / StrCat(step);
  path /= StrCat(DumpName(task.op().op_type()), ".", DumpName(task.op().op_name()), ".", task_id, ".", task.stream_id(),
                 ".", time);

  const DumpFile dump = Resolve(task, slots, time);
  const std::string header = FormatDumpHeader(dump);
  std::vector<std::string_view> parts{header};
  for (const auto* side : {&dump.inputs, &dump.outputs}) {
    for (const DumpTensor& tensor : *side) parts.push_back(tensor.bytes);
  }
  std::error_code reported_by_the_write;
  create_directories(path.parent_path(), reported_by_the_write);
  WithContext([&] { return path.native(); }, [&] { WriteFile(path, parts, Durability::kInCache); });
}

}  // namespace mortise::host
