// A Mortise stream, as an in-order OpenCL command queue.
#pragma once

#include <optional>
#include <vector>

#include "accelerator.hpp"
#include "mortise/kernel.hpp"
#include "work.hpp"

namespace opencl_store {

// The host uses a stream from one thread at a time, and gives each concurrent run its own.
class Queue final : public mortise::Stream {
 public:
  // Both outlive the queue. The store is for its log.
  Queue(const mortise::OpsKernelInfoStore& store, Accelerator& accelerator);

  // These two return once the command is queued. A kernel makes `count` elements, from the inputs that start at
  // `first_input`.
  void Launch(const Work& work, size_t count, const mortise::KernelContext& context, size_t first_input = 0);
  mortise::Status Copy(const MortiseValue& from, const MortiseValue& to) override;
  mortise::Status Wait(uint64_t& failed_launch) override;

 private:
  struct Command {
    Owned<cl_event, clReleaseEvent> event;
    std::optional<uint64_t> launch;  // A copy has none.
  };
  struct Kernel {
    Owned<cl_kernel, clReleaseKernel> handle;
    size_t group_size = 0;
  };

  const Kernel& KernelFor(KernelId id);

  const mortise::OpsKernelInfoStore& store_;
  Accelerator& accelerator_;
  Owned<cl_command_queue, clReleaseCommandQueue> queue_;
  // A cl_kernel holds its arguments, so queues that shared one would need a lock.
  std::vector<Kernel> kernels_;
  std::vector<Command> pending_;
};

}  // namespace opencl_store
