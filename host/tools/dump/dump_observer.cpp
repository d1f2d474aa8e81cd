#include "tools/dump/dump_observer.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ctime>

#include "base/error.hpp"
#include "frontend/single_op/single_op_model.hpp"
#include "mortise/bytes.hpp"
#include "tools/dump/dump_file.hpp"
#include "tools/dump/dumper.hpp"
#include "tools/dump/true_type.hpp"

namespace mortise::host {
namespace {

using aicpu::dump::OpMappingInfo;

// The first of every task's slots. Its operands follow.
constexpr uint64_t kStepSlot = 0;

std::filesystem::path MakeDumpDirectory(const std::filesystem::path& root) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d%H%M%S", localtime_r(&now, &local));
  const std::filesystem::path directory = absolute(root) / stamp.data() / "0";
  std::error_code error;
  create_directories(directory, error);
  if (!error && access(directory.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) Reject("cannot use the dump directory ", root.native(), ": ", error.message());
  return directory;
}

// An absent operand, and one of a type that GraphEngine's readers lack, go as bytes with their true type beside them.
template <class Message>
void DescribeOperand(const ValueType& type, size_t operand, Message& message) {
  message.set_format(MORTISE_FORMAT_ND);
  message.set_address((kStepSlot + 1 + operand) * kSlotSize);
  const bool is_tensor = (type.kind & ~MORTISE_VALUE_OPTIONAL) == 0 && type.has_static_shape();
  if (!is_tensor || ToDumpType(type.data_type) == 0) {
    message.set_data_type(ToDumpType(DataType::kUint8));
    return WriteTrueType(type, *message.mutable_true_type());
  }
  message.set_data_type(ToDumpType(type.data_type));
  message.mutable_shape()->mutable_dim()->Assign(type.shape->begin(), type.shape->end());
  *message.mutable_origin_shape() = message.shape();
  message.set_size(CheckedByteSize(type.data_type, *type.shape));
}

class PlanDumper final : public PlanObserver {
 public:
  PlanDumper(Dumper& dumper, OpMappingInfo info) : dumper_(dumper) {
    unload_.set_model_id(info.model_id());
    unload_.set_plan_id(info.plan_id());
    for (const aicpu::dump::Task& task : info.task()) unload_.add_task()->set_task_id(task.task_id());
    dumper_.Receive(std::move(info));
  }
  ~PlanDumper() override { dumper_.Receive(std::move(unload_)); }

  void Observe(uint64_t run, const ShapedProbe& shaped, std::span<const Tensor> operands) override {
    std::vector<std::string_view> slots{AsBytes<const uint64_t>({&run, 1})};
    for (const Tensor& operand : operands) slots.push_back(operand.bytes());
    dumper_.Execute(unload_.plan_id(), shaped.probe->id, slots);
  }

 private:
  Dumper& dumper_;
  OpMappingInfo unload_;
};

class DumpObserver final : public Observer {
 public:
  DumpObserver(DumpConfig config, std::string file_stem, const Log& log)
      : config_(std::move(config)), file_stem_(std::move(file_stem)), log_(log) {
    static std::atomic<uint32_t> last_model_id;
    common_.set_dump_path(MakeDumpDirectory(config_.path).native());
    common_.set_model_id(++last_model_id);
    common_.set_step_id_addr(kStepSlot * kSlotSize);
    common_.set_flag(1);
    common_.set_dump_step(config_.steps);
  }

  Interest InterestIn(const Model& model) override {
    std::call_once(has_chosen_, [&] { Choose(model); });
    return interest_;
  }

  std::shared_ptr<PlanObserver> Load(const Model& /*model*/, std::span<const ShapedProbe> probes) override {
    OpMappingInfo info = common_;
    info.set_plan_id(next_plan_id_++);
    for (const ShapedProbe& shaped : probes) Describe(shaped, *info.add_task());
    aicpu::dump::Task& end = *info.add_task();
    end.mutable_op()->set_op_name("Node_EndGraph");
    end.mutable_op()->set_op_type("EndGraph");
    end.set_end_graph(true);
    return std::make_shared<PlanDumper>(dumper_, std::move(info));
  }

 private:
  void Choose(const Model& model) {
    bool is_single_op = false;
    ForEachNode(model.graph, [&](const Node& node) {
      is_single_op = is_single_op || node.op->domain == kAscendDomain;
      for (size_t i = 0; i < node.outputs.size(); ++i) makers_[node.outputs[i]] = {node.name, i};
    });
    for (const ValueId id : model.graph.inputs) makers_[id] = {model[id].name, 0};
    makers_.erase(kAbsent);

    const auto is_listed = [&](const std::string& name) {
      return !name.empty() && std::ranges::contains(config_.list, name, &DumpConfig::Choice::model_name);
    };
    const std::string& name =
        !is_listed(file_stem_) && (is_listed(model.name) || file_stem_.empty()) ? model.name : file_stem_;
    interest_ = {.every_task = config_.list.empty(), .inputs = config_.inputs};
    for (const auto& [model_name, layers] : config_.list) {
      if (!model_name.empty() && model_name != name) continue;
      interest_.every_task = interest_.every_task || layers.empty();
      interest_.names.insert(layers.begin(), layers.end());
    }
    if (is_single_op && config_.single_ops.value_or(config_.list.empty())) {
      interest_ = {.every_node = true, .inputs = config_.inputs};
      return;
    }
    common_.set_model_name(name);
    if (!interest_.every_task && interest_.names.empty()) {
      log_.Warn("nothing is dumped: dump_list has no entry for the model '", name, "'");
    }
  }

  void Describe(const ShapedProbe& shaped, aicpu::dump::Task& task) const {
    const Probe& probe = *shaped.probe;
    task.set_task_id(probe.id);
    task.mutable_op()->set_op_name(probe.name);
    task.mutable_op()->set_op_type(probe.op_type);
    for (size_t i = 0; i < probe.inputs.size(); ++i) DescribeOperand(shaped.types[i], i, *task.add_input());
    for (size_t i = 0; config_.outputs && i < probe.outputs.size(); ++i) {
      const ValueType& type = shaped.types[probe.inputs.size() + i];
      aicpu::dump::Output& output = *task.add_output();
      DescribeOperand(type, probe.inputs.size() + i, output);
      const auto maker = makers_.find(probe.outputs[i]);
      output.set_original_output_index(maker != makers_.end() ? maker->second.second : -1);
      if (maker == makers_.end()) continue;
      output.set_original_name(maker->second.first);
      output.set_original_output_data_type(ToGeDataType(type.data_type));
      output.set_original_output_format(MORTISE_FORMAT_ND);
    }
  }

  DumpConfig config_;
  std::string file_stem_;
  const Log& log_;
  Dumper dumper_;
  std::atomic<uint64_t> next_plan_id_;

  std::once_flag has_chosen_;  // Every compilation of a session starts from the same model.
  Interest interest_;
  OpMappingInfo common_;
  std::map<ValueId, std::pair<std::string, int>> makers_;
};

}  // namespace

std::shared_ptr<Observer> MakeDumpObserver(DumpConfig config, std::string file_stem, const Log& log) {
  return std::make_shared<DumpObserver>(std::move(config), std::move(file_stem), log);
}

}  // namespace mortise::host
