// What a proxy and its worker say to each other. Every request has one reply, which notes may precede.
#pragma once

#include <cstdint>

namespace mortise::host {

inline constexpr const char* kDescribeJob = "describe";
inline constexpr const char* kStoreJob = "store";

enum class Request : uint8_t {
  kCreateSession,
  kDestroySession,
  kCheckSupported,
  kCheckAccuracySupported,
  kCheckLengths,
  kCheckCompatibility,
  kClaimGroups,
  kInfer,
  kCompileOp,
  kCalcOpRunningParam,
  kGenerateTask,
  kGenSingleOpRunTask,
  kGenMemCopyTask,
  kLoadTask,
  kReleaseTask,
  kAllocate,
  kDeallocate,
  kRun,
};

enum class FromWorker : uint8_t {
  kReply,     // A code, a message, and the results.
  kLog,       // A level, a tag and a message.
  kConstant,  // A writer's position, a key, a size and a memory space. The host answers whether to fill it.
};

// The start of the shared memory.
struct SharedHeader {
  uint64_t launch;    // The id of the launch in progress, or kNoLaunch.
  uint64_t progress;  // Counts launches, since the time limit is for each.
};

inline constexpr uint64_t kNoLaunch = UINT64_MAX;

}  // namespace mortise::host
