#include "tools/check/guarded_run.hpp"

#include <algorithm>
#include <ranges>

#include "registry/abi_node.hpp"
#include "registry/stream.hpp"
#include "registry/task.hpp"

namespace mortise::host {
namespace {

// A multiple of every alignment that a store is likely to ask for.
constexpr size_t kGuardSize = 4096;
// As a float of any width it is NaN, so reading a guard or an unwritten output shows in the result.
constexpr char kGuardByte = '\xff';

class GuardedBuffer {
 public:
  GuardedBuffer(StoreSession& store, Stream* stream, const MortiseValue& operand, std::string_view content)
      : stream_(stream), whole_(operand), image_(operand.byte_size + 2 * kGuardSize, kGuardByte) {
    image_.replace(kGuardSize, content.size(), content);
    memory_ = store.Allocate(operand.memory_space, image_.size(), kGuardSize);
    whole_.handle = memory_.get();
    whole_.offset = 0;
    whole_.byte_size = image_.size();
    Transfer(image_, true);
  }

  void* handle() const { return memory_.get(); }

  // Returns the operand's bytes as they are now.
  std::string Inspect(const std::string& role, bool is_input) const {
    std::string now(image_.size(), 0);
    Transfer(now, false);
    if (!now.starts_with(image_.substr(0, kGuardSize))) Throw(Code::kFailed, "it writes before the start of ", role);
    if (!now.ends_with(image_.substr(0, kGuardSize))) Throw(Code::kFailed, "it writes past the end of ", role);
    if (is_input && now != image_) Throw(Code::kFailed, "it changes ", role);
    return now.substr(kGuardSize, now.size() - 2 * kGuardSize);
  }

 private:
  void Transfer(std::string& bytes, bool is_upload) const {
    MortiseValue on_host = whole_;
    on_host.memory_space = MORTISE_HOST_MEMORY;
    on_host.handle = bytes.data();
    const auto& [from, to] =
        is_upload ? std::tie(std::as_const(on_host), whole_) : std::tie(whole_, std::as_const(on_host));
    if (whole_.memory_space == MORTISE_HOST_MEMORY) {
      std::copy_n(static_cast<const char*>(from.handle), bytes.size(), static_cast<char*>(to.handle));
      return;
    }
    stream_->Copy(from, to);
    stream_->Wait();
  }

  Stream* stream_;
  MortiseValue whole_;
  std::string image_;
  Buffer memory_;
};

// Between tasks, every arena and tensor is plain bytes on the host.
class GuardedRun {
 public:
  GuardedRun(const CompiledModel& compiled, const Plan& plan, const std::vector<Tensor>& inputs)
      : stores_(*compiled.stores), plan_(plan) {
    std::map<ValueId, std::string_view> given;
    for (size_t i = 0; i < inputs.size(); ++i) given[compiled.model.graph.inputs[i]] = inputs[i].bytes();
    for (const Binding& binding : plan.bindings) {
      bound_.push_back(binding.kind == Binding::Kind::kHostCopy ? std::string(given.at(binding.value))
                                                                : std::string(binding.size, kGuardByte));
    }
    for (const Arena& arena : plan.arenas) arenas_.emplace_back(arena.size, kGuardByte);
  }

  void Run(const Step& step) {
    const std::span<const Operand> operands(&plan_.operands[step.first_operand],
                                            step.input_count + step.output_count + 1);
    if (step.kind == Step::Kind::kLaunch) Launch(step, operands);
    if (step.kind == Step::Kind::kCopy && Image(operands[0]) != nullptr) {
      std::copy_n(Image(operands[0]), operands[1].value.byte_size, Image(operands[1]));
    }
  }

  std::map<size_t, Tensor> Outputs() const {
    std::map<size_t, Tensor> outputs;
    for (const auto& [binding, bytes] : std::views::zip(plan_.bindings, bound_)) {
      if (binding.kind == Binding::Kind::kOutput && binding.type.is_plannable())
        outputs[binding.index] = Tensor::FromBytes(binding.type, bytes.substr(0, ToAbi(binding.type).byte_size));
    }
    return outputs;
  }

 private:
  // Null for what has no data, and for constants that are on a device.
  char* Image(const Operand& operand) {
    if (operand.source == Operand::Source::kArena) return arenas_[operand.index].data() + operand.value.offset;
    if (operand.source == Operand::Source::kBound) return bound_[operand.index].data();
    return operand.value.memory_space == MORTISE_HOST_MEMORY ? static_cast<char*>(operand.value.handle) : nullptr;
  }

  void Launch(const Step& step, std::span<const Operand> operands) {
    StoreSession& store = stores_[step.store];
    std::map<size_t, GuardedBuffer> buffers;
    std::optional<Stream> stream;
    if (store.store().device()) stream.emplace(store);
    std::vector<MortiseValue> values;
    for (size_t i = 0; i < operands.size(); ++i) {
      MortiseValue& value = values.emplace_back(operands[i].value);
      if (operands[i].source == Operand::Source::kBound && value.byte_size == 0)
        value.byte_size = bound_[operands[i].index].size();
      if (Image(operands[i]) == nullptr) continue;
      const std::string_view content(Image(operands[i]), i < step.input_count ? value.byte_size : 0);
      value.handle = buffers.try_emplace(i, store, stream ? &*stream : nullptr, value, content).first->second.handle();
      value.offset = kGuardSize;
    }
    WithContext([] { return "it accepts the node, and its launch fails"; },
                [&] {
                  LaunchOnce(step.task, values, step.input_count, stores_.pool(), stream ? stream->handle() : nullptr);
                  if (stream) stream->Wait();
                });
    for (const auto& [i, buffer] : buffers) {
      const bool is_input = i < step.input_count;
      const std::string role = is_input                  ? StrCat("input ", i)
                               : i + 1 < operands.size() ? StrCat("output ", i - step.input_count)
                                                         : "its workspace";
      const std::string bytes = buffer.Inspect(step.is_conversion ? role + " of a TransData" : role, is_input);
      if (!is_input) std::ranges::copy(bytes, Image(operands[i]));
    }
  }

  const StoreSet& stores_;
  const Plan& plan_;
  std::vector<std::string> bound_;
  std::vector<std::string> arenas_;
};

}  // namespace

std::map<size_t, Tensor> RunBetweenGuards(const CompiledModel& compiled, const Plan& plan,
                                          const std::vector<Tensor>& inputs) {
  GuardedRun run(compiled, plan, inputs);
  for (const Step& step : plan.steps) run.Run(step);
  return run.Outputs();
}

}  // namespace mortise::host
