#include "base/cpus.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#include "base/descriptor.hpp"

namespace mortise::host {
namespace {

// Version 2 of cgroups has both numbers in one file, and version 1 has a file for each. No limit is "max" or -1.
std::optional<size_t> QuotaOfGroup(const std::filesystem::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

size_t AllowedCpus() {
  cpu_set_t allowed;
  // It fails where there are more CPUs than the set can hold.
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) != 0) return std::thread::hardware_concurrency();
  return CPU_COUNT(&allowed);
}

}  // namespace

std::optional<size_t> CpuQuota(const std::filesystem::path& groups, const std::filesystem::path& root) {
  const StandardStreamsGuard guard;
  std::optional<size_t> tightest;
  std::ifstream lines(groups);
  // Each is ID:CONTROLLERS:PATH, and version 2 lists no controllers.
  for (std::string id, controllers, path;
       getline(lines, id, ':') && getline(lines, controllers, ':') && getline(lines, path);) {
    if (!controllers.empty() && !("," + controllers + ",").contains(",cpu,")) continue;
    // A container sees its own group at the top, whatever the path says.
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      const std::optional<size_t> quota = QuotaOfGroup(root / (controllers.empty() ? "" : "cpu") / group);
      if (quota) tightest = std::min(*quota, tightest.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return tightest;
}

size_t UsableCpus() {
  static const size_t count =
      std::clamp<size_t>(AllowedCpus(), 1, CpuQuota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(SIZE_MAX));
  return count;
}

}  // namespace mortise::host
