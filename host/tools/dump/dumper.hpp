// Writes dump files. Like GraphEngine's, it knows of a model only what OpMappingInfo messages tell it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include "op_mapping_info.pb.h"

namespace mortise::host {

inline constexpr uint64_t kSlotSize = 8;

// Any thread may call it.
class Dumper {
 public:
  // Loads or unloads a plan's tasks.
  void Receive(aicpu::dump::OpMappingInfo info);
  // Writes one execution of a task, if its step is to be dumped. The addresses in its message name these slots.
  void Execute(uint64_t plan_id, uint32_t task_id, std::span<const std::string_view> slots);

 private:
  struct LoadedPlan;

  uint64_t UniqueTime();

  std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<const LoadedPlan>> plans_;
  uint64_t last_time_ = 0;
};

}  // namespace mortise::host
