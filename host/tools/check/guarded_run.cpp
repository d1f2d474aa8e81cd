#include "tools/check/guarded_run.hpp"

#include <algorithm>
#include <ranges>

#include "planner/tasks.hpp"
#include "registry/abi_node.hpp"
#include "registry/stream.hpp"
#include "registry/task.hpp"

namespace mortise::host {
namespace {

// A multiple of every alignment that a store is likely to ask for.
constexpr size_t kGuardSize = 4096;
// As a float of any width it is NaN, so reading a guard or an unwritten output shows in the result.
constexpr char kGuardByte = '\xff';
// Around what a task writes. With the same byte, a loop that runs past both its input and its output would not show.
constexpr char kOutputGuardByte = '\xfe';

class GuardedBuffer {
 public:
  // The second guard reaches past `capacity`, so that a task which takes that for its size harms nothing else.
  GuardedBuffer(StoreSession& store, Stream* stream, const MortiseValue& operand, std::string_view content,
                size_t capacity, char guard)
      : stream_(stream),
        whole_(operand),
        size_(content.size()),
        image_(std::max(size_, capacity) + 2 * kGuardSize, guard) {
    image_.replace(kGuardSize, size_, content);
    memory_ = store.Allocate(operand.memory_space, image_.size(), kGuardSize);
    whole_.handle = memory_.get();
    whole_.offset = 0;
    whole_.byte_size = image_.size();
    Transfer(image_, true);
  }

  void* handle() const { return memory_.get(); }

  // Returns the bytes between the guards as they are now.
  std::string Inspect(const std::string& role) const {
    std::string now(image_.size(), 0);
    Transfer(now, false);
    const std::string_view before = image_;
    if (!now.starts_with(before.substr(0, kGuardSize))) Throw(Code::kFailed, "it writes before the start of ", role);
    if (!now.ends_with(before.substr(kGuardSize + size_))) Throw(Code::kFailed, "it writes past the end of ", role);
    return now.substr(kGuardSize, size_);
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
  size_t size_;
  std::string image_;
  Buffer memory_;
};

// A task's wish that an input lie in an output's buffer. Both count among all its operands.
struct SharedBuffer {
  const char* name() const {
    return alias == MORTISE_ALIAS_NONE ? "inside_output" : alias == MORTISE_ALIAS_APPEND ? "append" : "in_place";
  }

  size_t input;
  size_t output;
  int32_t alias = MORTISE_ALIAS_NONE;
  size_t offset = 0;
};

std::span<const Operand> OperandsOf(const Plan& plan, const Step& step) {
  return {&plan.operands[step.first_operand], step.input_count + step.output_count + 1};
}

std::string RoleOf(const Step& step, size_t operand) {
  const std::string role = operand < step.input_count ? StrCat("input ", operand)
                           : operand < step.input_count + step.output_count
                               ? StrCat("output ", operand - step.input_count)
                               : "its workspace";
  return step.is_conversion ? role + " of a TransData" : role;
}

// Those that the host could grant in some graph.
std::vector<SharedBuffer> GrantableWishes(const StoreSet& stores, const Plan& plan, const Step& step) {
  std::vector<SharedBuffer> wishes;
  if (step.kind != Step::Kind::kLaunch) return wishes;
  const std::span<const Operand> operands = OperandsOf(plan, step);
  const auto add = [&](const SharedBuffer& wish) {
    const Operand& input = operands[wish.input];
    const Operand& output = operands[wish.output];
    if (input.source == Operand::Source::kFixed || output.source == Operand::Source::kFixed) return;
    if (input.value.memory_space != output.value.memory_space) return;
    if (!std::ranges::contains(wishes, wish.input, &SharedBuffer::input)) wishes.push_back(wish);
  };
  const NodeTask& task = *step.params;
  for (size_t i = 0; i < step.output_count; ++i) {
    const MortiseOutputParam& param = task.outputs[i];
    if (param.alias == MORTISE_ALIAS_IN_PLACE || param.alias == MORTISE_ALIAS_APPEND)
      add({static_cast<size_t>(param.alias_input), step.input_count + i, param.alias});
  }
  for (size_t i = 0; i < step.input_count; ++i) {
    const MortiseInputParam& param = task.inputs[i];
    const auto output = static_cast<size_t>(param.inside_output);
    if (task.has_lengths || output >= step.output_count || task.outputs[output].alias != MORTISE_ALIAS_NONE) continue;
    const MortiseValue& part = operands[i].value;
    const size_t room = task.outputs[output].byte_size;
    const size_t alignment = part.memory_space == MORTISE_HOST_MEMORY
                                 ? DenseByteSize(static_cast<DataType>(part.data_type), 1)
                                 : stores[step.store].store().memory_space(part.memory_space).alignment;
    const bool fits = param.inside_offset <= room && part.byte_size <= room - param.inside_offset;
    if (fits && alignment != 0 && param.inside_offset % alignment == 0)
      add({i, step.input_count + output, MORTISE_ALIAS_NONE, param.inside_offset});
  }
  return wishes;
}

// Between tasks, every arena and tensor is plain bytes on the host.
class GuardedRun {
 public:
  GuardedRun(const CompiledModel& compiled, const Plan& plan, const std::vector<Tensor>& inputs, int64_t length)
      : stores_(*compiled.stores), plan_(plan), length_(length) {
    std::map<ValueId, std::string_view> given;
    for (size_t i = 0; i < inputs.size(); ++i) given[compiled.model.graph.inputs[i]] = inputs[i].bytes();
    for (const Binding& binding : plan.bindings) {
      bound_.push_back(binding.kind == Binding::Kind::kHostCopy ? std::string(given.at(binding.value))
                                                                : std::string(binding.size, kGuardByte));
      if (binding.kind == Binding::Kind::kComputed) binding.varying->WriteElements(length, bound_.back().data());
    }
    for (const Arena& arena : plan.arenas) arenas_.emplace_back(arena.size, kGuardByte);
  }

  void Run(const Step& step, Grants grants) {
    const std::span<const Operand> operands = OperandsOf(plan_, step);
    if (step.kind == Step::Kind::kLaunch) {
      std::vector<SharedBuffer> granted;
      if (grants != Grants::kNone) granted = GrantableWishes(stores_, plan_, step);
      if (grants == Grants::kFirst && !granted.empty()) granted.resize(1);
      Results results = Launch(step, granted);
      for (const SharedBuffer& shared : granted) {
        if (shared.alias == MORTISE_ALIAS_APPEND) CheckAppend(step, shared, results.at(shared.output));
      }
      for (const auto& [i, bytes] : results) std::copy_n(bytes.data(), SizeOf(operands[i]), Image(operands[i]));
    }
    if (step.kind == Step::Kind::kCopy && Image(operands[0]) != nullptr)
      std::copy_n(Image(operands[0]), SizeOf(operands[1]), Image(operands[1]));
  }

  std::map<size_t, Tensor> Outputs() const {
    std::map<size_t, Tensor> outputs;
    for (const auto& [binding, bytes] : std::views::zip(plan_.bindings, bound_)) {
      if (binding.kind != Binding::Kind::kOutput || !binding.type.is_plannable()) continue;
      ValueType type = binding.type;
      if (binding.varying != nullptr) binding.varying->WriteDims(length_, type.shape->data());
      outputs[binding.index] = Tensor::FromBytes(type, bytes.substr(0, ToAbi(type).byte_size));
    }
    return outputs;
  }

 private:
  using Results =
      std::map<size_t, std::string>;  // Of the outputs and the workspace, by their place among the operands.

  // Null for what has no data, and for constants that are on a device.
  char* Image(const Operand& operand) {
    if (operand.source == Operand::Source::kArena) return arenas_[operand.index].data() + operand.value.offset;
    if (operand.source == Operand::Source::kBound) return bound_[operand.index].data();
    return operand.value.memory_space == MORTISE_HOST_MEMORY ? static_cast<char*>(operand.value.handle) : nullptr;
  }

  size_t SizeOf(const Operand& operand) const {
    if (operand.varying != nullptr) return operand.varying->ByteSizeAt(length_);
    const bool is_known_late = operand.source == Operand::Source::kBound && operand.value.byte_size == 0;
    return is_known_late ? bound_[operand.index].size() : operand.value.byte_size;
  }

  std::string_view BytesOf(const Operand& operand) { return {Image(operand), SizeOf(operand)}; }

  // What the buffer of an operand holds before the launch: an input, or guard bytes and the inputs that share it.
  std::string ContentOf(size_t index, const Step& step, std::span<const SharedBuffer> granted) {
    const std::span<const Operand> operands = OperandsOf(plan_, step);
    if (index < step.input_count) return std::string(BytesOf(operands[index]));
    std::string content(SizeOf(operands[index]), kGuardByte);
    for (const SharedBuffer& shared : granted) {
      const std::string_view input = BytesOf(operands[shared.input]);
      if (shared.output == index) content.replace(shared.offset, input.size(), input);
    }
    return content;
  }

  Results Launch(const Step& step, std::span<const SharedBuffer> granted) {
    const std::span<const Operand> operands = OperandsOf(plan_, step);
    StoreSession& store = stores_[step.store];
    std::map<size_t, GuardedBuffer> buffers;
    std::optional<Stream> stream;
    if (store.store().device()) stream.emplace(store);
    std::vector<MortiseValue> values;
    std::vector<Shape> dims(operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      MortiseValue& value = values.emplace_back(operands[i].value);
      value.byte_size = SizeOf(operands[i]);
      if (operands[i].varying != nullptr) {
        dims[i].resize(value.rank);
        operands[i].varying->WriteDims(length_, dims[i].data());
        value.dims = dims[i].data();
      }
      if (Image(operands[i]) == nullptr || std::ranges::contains(granted, i, &SharedBuffer::input)) continue;
      value.handle = buffers
                         .try_emplace(i, store, stream ? &*stream : nullptr, value, ContentOf(i, step, granted),
                                      operands[i].value.byte_size, i < step.input_count ? kGuardByte : kOutputGuardByte)
                         .first->second.handle();
      value.offset = kGuardSize;
    }
    for (const SharedBuffer& shared : granted) {
      values[shared.input].handle = values[shared.output].handle;
      values[shared.input].offset = kGuardSize + shared.offset;
    }
    const auto launch = [&] {
      LaunchOnce(step.task, values, step.input_count, stores_.pool(), stream ? stream->handle() : nullptr);
      if (stream) stream->Wait();
    };
    WithContext([] { return "it accepts the node, and its launch fails"; }, launch);
    // After a run that fails, the host runs again on what an append has left of its input.
    const auto has = [&](int32_t alias) { return std::ranges::contains(granted, alias, &SharedBuffer::alias); };
    if (has(MORTISE_ALIAS_APPEND) && !has(MORTISE_ALIAS_IN_PLACE))
      WithContext([] { return "a second launch on the same buffers fails"; }, launch);
    Results results;
    for (const auto& [i, buffer] : buffers) {
      std::string bytes = buffer.Inspect(RoleOf(step, i));
      if (i >= step.input_count) {
        results[i] = std::move(bytes);
      } else if (bytes != BytesOf(operands[i])) {
        Throw(Code::kFailed, "it changes ", RoleOf(step, i));
      }
    }
    return results;
  }

  // A cache of a fixed size appends within itself, and only its operator knows which part is unused. That part may stay
  // as it was, so `result` becomes what the task gives when the append is declined.
  void CheckAppend(const Step& step, const SharedBuffer& shared, std::string& result) {
    const std::string_view input = BytesOf(OperandsOf(plan_, step)[shared.input]);
    if (result.size() > input.size()) {
      if (!result.starts_with(input)) Throw(Code::kFailed, "it changes ", RoleOf(step, shared.input));
      return;
    }
    std::string declined = Launch(step, {}).at(shared.output);
    for (const auto [appended, before, copied] : std::views::zip(result, input, declined)) {
      if (appended != before && appended != copied)
        Throw(Code::kFailed, "it writes other bytes to ", RoleOf(step, shared.output), " than when it is declined");
    }
    result = std::move(declined);
  }

  const StoreSet& stores_;
  const Plan& plan_;
  int64_t length_;
  std::vector<std::string> bound_;
  std::vector<std::string> arenas_;
};

}  // namespace

std::vector<std::vector<std::string>> WishesOf(const StoreSet& stores, const Plan& plan, StoreId store) {
  std::vector<std::vector<std::string>> wishes;
  for (const Step& step : plan.steps) {
    if (step.store != store) continue;
    wishes.emplace_back(std::from_range,
                        GrantableWishes(stores, plan, step) | std::views::transform(&SharedBuffer::name));
  }
  return wishes;
}

std::map<size_t, Tensor> RunBetweenGuards(const CompiledModel& compiled, const Plan& plan,
                                          const std::vector<Tensor>& inputs, int64_t length, Grants grants) {
  GuardedRun run(compiled, plan, inputs, length);
  for (const Step& step : plan.steps) run.Run(step, grants);
  return run.Outputs();
}

}  // namespace mortise::host
