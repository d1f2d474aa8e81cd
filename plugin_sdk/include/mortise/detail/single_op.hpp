// Running a kernel outside a plan: the store allocates the results, and a copy task hands them over.
#pragma once

#include <memory>
#include <new>
#include <vector>

#include "mortise/kernel.hpp"

namespace mortise::detail {

class HostMemoryDeleter {
 public:
  HostMemoryDeleter() = default;
  explicit HostMemoryDeleter(const MortiseServices& services) : services_(&services) {}
  void operator()(void* memory) const { services_->deallocate(services_->context, memory); }

 private:
  const MortiseServices* services_ = nullptr;
};

using HostMemory = std::unique_ptr<void, HostMemoryDeleter>;

inline HostMemory AllocateHostMemory(const MortiseServices& services, size_t size) {
  void* memory = services.allocate(services.context, size, 64);
  if (memory == nullptr) throw Error(Code::kOutOfMemory, StrCat("cannot allocate ", size, " bytes"));
  return {memory, HostMemoryDeleter(services)};
}

// Frees the results unless they were reported.
class SingleOpResults final : public OutputAllocator {
 public:
  SingleOpResults(const MortiseServices& services, Node node)
      : services_(services), node_(node), results_(node.output_count()) {}

  MutableValue Allocate(size_t index, Dims dims, size_t byte_size) override {
    Result& result = results_[index];
    if (result.data && Value(&result.value).dims() == dims && result.value.byte_size == byte_size) {
      return MutableValue(&result.value);
    }
    result.shape = AllocateHostMemory(services_, dims.size() * sizeof(int64_t));
    std::copy(dims.begin(), dims.end(), static_cast<int64_t*>(result.shape.get()));
    result.data = AllocateHostMemory(services_, byte_size);
    result.value = node_.Output(index).abi();
    result.value.rank = static_cast<int32_t>(dims.size());
    result.value.dims = static_cast<const int64_t*>(result.shape.get());
    result.value.handle = result.data.get();
    result.value.byte_size = byte_size;
    return MutableValue(&result.value);
  }
  void SetEmpty(size_t index) override { results_[index].value.flags = MORTISE_VALUE_EMPTY; }

  void Report(const KernelContext& context, const MortiseLaunch& launch) {
    for (size_t i = 0; i < results_.size(); ++i) {
      if (!context.HasOutput(i) || results_[i].data || Value(&results_[i].value).is_empty_optional()) continue;
      // A kernel need not touch an output without elements.
      if (context.Output(i).size() > 0) Fail("the kernel did not write output ", i);
    }
    for (size_t i = 0; i < results_.size(); ++i) {
      if (!context.HasOutput(i)) continue;
      Result& result = results_[i];
      auto& summary = *MutableValue(launch.outputs[i]).mutable_data<MortiseResultSummary>();
      summary.shape_data_size = static_cast<size_t>(result.value.rank) * sizeof(int64_t);
      summary.shape_data_ptr = reinterpret_cast<uintptr_t>(result.shape.release());
      summary.raw_data_size = result.value.byte_size;
      summary.raw_data_ptr = reinterpret_cast<uintptr_t>(result.data.release());
      summary.flags = result.value.flags & MORTISE_VALUE_EMPTY;
    }
  }

 private:
  struct Result {
    MortiseValue value{};
    HostMemory shape;
    HostMemory data;
  };

  const MortiseServices& services_;
  Node node_;
  std::vector<Result> results_;
};

// Stands in for the host in CalcOpRunningParam, since a single-op run gets nothing from it but plain inputs.
class SingleOpPlan {
 public:
  SingleOpPlan(StoreSession& session, Node node, const Op::PlanHook& hook) {
    std::vector<MortiseInputParam> inputs(
        node.input_count(), {sizeof(MortiseInputParam), MORTISE_FORMAT_ND, MORTISE_HOST_MEMORY, 0, -1, 0});
    std::vector<MortiseOutputParam> outputs(
        node.output_count(), {sizeof(MortiseOutputParam), MORTISE_FORMAT_ND, MORTISE_HOST_MEMORY, 0, 0, 0, 0});
    const std::vector<MortiseInputParam*> input_list = Pointers(inputs);
    const std::vector<MortiseOutputParam*> output_list = Pointers(outputs);
    MortiseRunningParam param{sizeof param, input_list.data(), output_list.data(), 0, MORTISE_HOST_MEMORY, 0};
    const MortiseWriter writer{sizeof writer, &planned, Append, nullptr, nullptr};
    hook(session, node, RunningParam(node, &param, &writer));
    if (!ArePlain(inputs) || !ArePlain(outputs)) {
      ThrowIfFailed(Refuse("the kernel needs a format or a memory space of its own, so it runs only in a plan"));
    }
    workspace_size = param.workspace_size;
  }

  std::string planned;
  uint64_t workspace_size = 0;

 private:
  static MortiseStatus* Append(void* context, const void* bytes, size_t size) {
    static_cast<std::string*>(context)->append(static_cast<const char*>(bytes), size);
    return nullptr;
  }
  template <class Param>
  static std::vector<Param*> Pointers(std::vector<Param>& params) {
    std::vector<Param*> pointers;
    pointers.reserve(params.size());
    for (Param& param : params) pointers.push_back(&param);
    return pointers;
  }
  template <class Param>
  static bool ArePlain(const std::vector<Param>& params) {
    return std::all_of(params.begin(), params.end(), [](const Param& param) {
      return param.format == MORTISE_FORMAT_ND && param.memory_space == MORTISE_HOST_MEMORY;
    });
  }
};

}  // namespace mortise::detail
