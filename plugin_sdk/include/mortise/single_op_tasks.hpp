// The two tasks behind GenSingleOpRunTask and GenMemCopyTask, for a store that implements OpsKernelInfoStore itself.
// With them, the host can fold its operators and run those whose output shapes depend on data.
#pragma once

#include <cstring>
#include <memory>
#include <utility>

#include "mortise/detail/single_op.hpp"
#include "mortise/saved_node.hpp"
#include "mortise/task.hpp"

namespace mortise {

// What LoadTask makes of the bytes that GenSingleOpRunTask wrote with SaveNode. Each output that the kernel asks its
// context for is allocated in host memory and reported, and all are freed if it throws.
inline Task SingleOpTask(const MortiseServices& services, std::shared_ptr<const SavedNode> saved, Kernel kernel,
                         size_t workspace_size = 0) {
  return [&services, saved = std::move(saved), kernel = std::move(kernel), workspace_size](MortiseLaunch launch) {
    detail::HostMemory memory;
    MortiseValue workspace{};
    if (workspace_size > 0) {
      memory = detail::AllocateHostMemory(services, workspace_size);
      workspace.struct_size = sizeof workspace;
      workspace.handle = memory.get();
      workspace.byte_size = workspace_size;
      launch.workspace = &workspace;
    }
    detail::SingleOpResults results(services, saved->node());
    const KernelContext context(saved->node(), launch, &results);
    kernel(context);
    results.Report(context, launch);
  };
}

// What LoadTask makes of the bytes that GenMemCopyTask wrote, whatever its count. It hands over and frees the results
// of a SingleOpTask.
inline Task MemCopyTask(const MortiseServices& services) {
  return [&services](const MortiseLaunch& launch) {
    const auto* release = Value(launch.inputs[0]).data<uint64_t>();
    const auto* sizes = Value(launch.inputs[1]).data<uint64_t>();
    const auto* sources = Value(launch.inputs[2]).data<uint64_t>();
    for (size_t i = 0; i < launch.output_count; ++i) {
      void* source = reinterpret_cast<void*>(static_cast<uintptr_t>(sources[i]));  // NOLINT(performance-no-int-to-ptr)
      if (source == nullptr) continue;
      if (sizes[i] > 0) std::memcpy(MutableValue(launch.outputs[i]).mutable_data(), source, sizes[i]);
      if (release[i] != 0) services.deallocate(services.context, source);
    }
  };
}

}  // namespace mortise
