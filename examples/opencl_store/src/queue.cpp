#include "queue.hpp"

#include <algorithm>
#include <array>

namespace opencl_store {
namespace {

// Fixed, since some drivers compile a kernel again for each size of work-group.
constexpr size_t kGroupSize = 64;

struct Signature {
  const char* name;
  size_t input_count;
};

// By KernelId.
constexpr std::array<Signature, 7> kSignatures{
    {{"Binary", 2}, {"Clip", 3}, {"Conv", 3}, {"Part", 1}, {"Pool", 1}, {"Product", 3}, {"Unary", 1}}};

// The convention is in kernels/operands.cl.
void SetArguments(cl_kernel kernel, const Work& work, cl_int count, const mortise::KernelContext& context,
                  size_t first_input) {
  cl_uint position = 0;
  const auto set = [&](size_t size, const void* bytes) {
    Check("clSetKernelArg", clSetKernelArg(kernel, position++, size, bytes));
  };
  const auto set_operand = [&](Value operand) {
    cl_mem buffer = operand ? static_cast<cl_mem>(operand.abi().handle) : nullptr;
    const cl_ulong offset = operand ? operand.abi().offset / sizeof(float) : 0;
    set(sizeof(cl_mem), static_cast<const void*>(&buffer));
    set(sizeof offset, &offset);
  };
  set(sizeof count, &count);
  set(work.arguments.size(), work.arguments.data());
  set_operand(context.Output(0));
  for (size_t i = 0; i < kSignatures[static_cast<size_t>(work.kernel)].input_count; ++i)
    set_operand(context.Input(first_input + i));
}

cl_int StatusOf(cl_event event) {
  cl_int status = CL_COMPLETE;
  const cl_int result = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return result == CL_SUCCESS ? status : result;
}

}  // namespace

Queue::Queue(const mortise::OpsKernelInfoStore& store, Accelerator& accelerator)
    : store_(store),
      accelerator_(accelerator),
      queue_(Create("clCreateCommandQueue", clCreateCommandQueue, accelerator.Context(), accelerator.device(), 0)),
      kernels_(kSignatures.size()) {}

void Queue::Launch(const Work& work, size_t count, const mortise::KernelContext& context, size_t first_input) {
  if (count == 0) return;
  const auto& [kernel, group_size] = KernelFor(work.kernel);
  SetArguments(kernel.get(), work, static_cast<cl_int>(count), context, first_input);
  const size_t items = (count + group_size - 1) / group_size * group_size;
  cl_event event = nullptr;
  Check("clEnqueueNDRangeKernel",
        clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &items, &group_size, 0, nullptr, &event));
  pending_.push_back({Owned<cl_event, clReleaseEvent>(event), context.launch_id()});
}

mortise::Status Queue::Copy(const MortiseValue& from, const MortiseValue& to) {
  const bool is_upload = from.memory_space == MORTISE_HOST_MEMORY;
  store_.Log(MORTISE_LOG_TRACE, is_upload ? "upload '" : "download '", from.name, "', ", to.byte_size, " bytes");
  cl_event event = nullptr;
  if (is_upload) {
    Check("clEnqueueWriteBuffer",
          clEnqueueWriteBuffer(queue_.get(), static_cast<cl_mem>(to.handle), CL_FALSE, to.offset, to.byte_size,
                               Value(&from).data(), 0, nullptr, &event));
  } else {
    Check("clEnqueueReadBuffer",
          clEnqueueReadBuffer(queue_.get(), static_cast<cl_mem>(from.handle), CL_FALSE, from.offset, to.byte_size,
                              mortise::MutableValue(&to).mutable_data(), 0, nullptr, &event));
  }
  pending_.push_back({Owned<cl_event, clReleaseEvent>(event), std::nullopt});
  return mortise::Ok();
}

mortise::Status Queue::Wait(uint64_t& failed_launch) {
  cl_int result = clFinish(queue_.get());
  // Commands after a failed one may fail because of it, so the first is to blame.
  const auto failed = std::find_if(pending_.begin(), pending_.end(),
                                   [](const Command& command) { return StatusOf(command.event.get()) < 0; });
  if (failed != pending_.end()) {
    result = StatusOf(failed->event.get());
    failed_launch = failed->launch.value_or(failed_launch);
  }
  pending_.clear();
  Check("a queued command", result);
  return mortise::Ok();
}

const Queue::Kernel& Queue::KernelFor(KernelId id) {
  Kernel& kernel = kernels_[static_cast<size_t>(id)];
  if (kernel.group_size > 0) return kernel;
  const char* name = kSignatures[static_cast<size_t>(id)].name;
  kernel.handle.reset(Create("clCreateKernel", clCreateKernel, accelerator_.Program(), name));
  size_t limit = 0;
  Check("clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo(kernel.handle.get(), accelerator_.device(),
                                                             CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, nullptr));
  kernel.group_size = std::min(kGroupSize, limit);
  return kernel;
}

}  // namespace opencl_store
