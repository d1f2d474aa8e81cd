// What the host lends to a store: threads, options, and writers that take its results.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "mortise/abi.h"
#include "mortise/node.hpp"

namespace mortise {

using Options = std::map<std::string, std::string>;

namespace detail {

// Carries a status that the host made, back to the host.
struct HostStatus {
  MortiseStatus* status;
};

inline void Forward(MortiseStatus* status) {
  if (status != nullptr) throw HostStatus{status};  // NOLINT(bugprone-std-exception-baseclass,*-throw-by-value*)
}

}  // namespace detail

class ThreadPool {
 public:
  explicit ThreadPool(const MortiseThreadPool* pool) : pool_(pool) {}

  size_t thread_count() const { return pool_->thread_count; }

  // Calls body(index) or body(index, worker) for each index below `count`, and rethrows the first exception.
  template <class Body>
  void ParallelFor(size_t count, const Body& body) const {
    struct Loop {
      const Body& body;
      std::atomic<bool> failed{false};
      std::exception_ptr failure{};
    } loop{body};
    const MortiseLoopBody step = [](void* argument, size_t index, [[maybe_unused]] size_t worker) {
      auto& state = *static_cast<Loop*>(argument);
      try {
        if constexpr (std::is_invocable_v<Body, size_t, size_t>) {
          state.body(index, worker);
        } else {
          state.body(index);
        }
      } catch (...) {
        if (!state.failed.exchange(true)) state.failure = std::current_exception();
      }
    };
    pool_->parallel_for(pool_->context, count, step, &loop);
    if (loop.failure) std::rethrow_exception(loop.failure);
  }

 private:
  const MortiseThreadPool* pool_;
};

// Takes a store's results for one node. MortiseWriter says which call may do what.
class Writer {
 public:
  explicit Writer(const MortiseWriter* writer) : writer_(writer) {}

  void Write(std::string_view bytes) const {
    detail::Forward(writer_->write(writer_->context, bytes.data(), bytes.size()));
  }

  // Calls `fill` only if the host lacks a constant with this key. Put Value::id of its sources in the key.
  void RequestConstant(const std::string& key, size_t size, const std::function<void(void*)>& fill,
                       int32_t memory_space = MORTISE_HOST_MEMORY) const {
    if (writer_->request_constant == nullptr) ThrowIfFailed(Refuse("this call cannot have derived constants"));
    void* memory = nullptr;
    detail::Forward(writer_->request_constant(writer_->context, key.c_str(), size, memory_space, &memory));
    if (memory != nullptr) fill(memory);
  }

  // Call it last: the host may free the input's data at once.
  void ReleaseInput(size_t input) const {
    if (writer_->release_input != nullptr) writer_->release_input(writer_->context, input);
  }

 private:
  const MortiseWriter* writer_;
};

// How a node's task wants its operands. Left alone, they are dense ND tensors in host memory.
class RunningParam : public Writer {
 public:
  RunningParam(Node node, MortiseRunningParam* param, const MortiseWriter* writer)
      : Writer(writer), node_(node), param_(param) {}

  MortiseInputParam& input(size_t index) const { return *param_->inputs[index]; }
  MortiseOutputParam& output(size_t index) const { return *param_->outputs[index]; }

  void SetWorkspace(size_t size) const { param_->workspace_size = size; }
  void SetComputeType(DataType type) const { param_->compute_type = static_cast<int32_t>(type); }
  void View(size_t output_index, size_t input_index) const { Alias(output_index, MORTISE_ALIAS_VIEW, input_index); }
  void InPlace(size_t output_index, size_t input_index) const {
    Alias(output_index, MORTISE_ALIAS_IN_PLACE, input_index);
  }
  // See MORTISE_ALIAS_APPEND. The kernel compares the two buffers to learn whether the host granted it.
  void Append(size_t output_index, size_t input_index) const { Alias(output_index, MORTISE_ALIAS_APPEND, input_index); }
  // Puts every operand and the workspace in one memory space.
  void UseMemory(int32_t memory_space) const {
    for (size_t i = 0; i < node_.input_count(); ++i) input(i).memory_space = memory_space;
    for (size_t i = 0; i < node_.output_count(); ++i) output(i).memory_space = memory_space;
    param_->workspace_memory_space = memory_space;
  }

 private:
  void Alias(size_t output_index, int32_t alias, size_t input_index) const {
    output(output_index).alias = alias;
    output(output_index).alias_input = static_cast<int32_t>(input_index);
  }

  Node node_;
  MortiseRunningParam* param_;
};

// One host session's state in a store. Derive from it to keep more.
class StoreSession {
 public:
  explicit StoreSession(const Options& options)
      : thread_count_(std::stoul(options.at(MORTISE_OPTION_THREADS))),
        device_id_(std::stoul(options.at(MORTISE_OPTION_DEVICE_ID))),
        lowest_precision_(ParsePrecision(options.at(MORTISE_OPTION_PRECISION))),
        target_(options.count(MORTISE_OPTION_TARGET) > 0 ? options.at(MORTISE_OPTION_TARGET) : "") {}
  StoreSession(const StoreSession&) = delete;
  StoreSession& operator=(const StoreSession&) = delete;
  virtual ~StoreSession() = default;

  // That of the pool in this session's launches.
  size_t thread_count() const { return thread_count_; }
  // A position in the store's list of devices, which the host has checked.
  size_t device_id() const { return device_id_; }
  // Empty, unless the session only compiles, for this one of the store's targets. It must then leave the device alone.
  const std::string& target() const { return target_; }
  // What float32 may be lowered to.
  DataType lowest_precision() const { return lowest_precision_; }

 private:
  static DataType ParsePrecision(std::string_view name) {
    if (name == "bf16") return DataType::kBFloat16;
    return name == "fp16" ? DataType::kFloat16 : DataType::kFloat32;
  }

  size_t thread_count_;
  size_t device_id_;
  DataType lowest_precision_;
  std::string target_;
};

}  // namespace mortise
