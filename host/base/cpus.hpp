#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace mortise::host {

// How many threads can work at once: the CPUs that the process may run on, or fewer if a container's quota says so.
// It is read once.
size_t UsableCpus();

// The tightest CPU quota of a process's control group and those above it, rounded up to whole CPUs.
// `groups` is its /proc/PID/cgroup, and `root` is where the hierarchies are mounted.
std::optional<size_t> CpuQuota(const std::filesystem::path& groups, const std::filesystem::path& root);

}  // namespace mortise::host
