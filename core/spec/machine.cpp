#include "core/spec/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

namespace frun {
namespace {

/// Version 2 writes no limit as "max", which reads as 0, and version 1 as -1.
std::optional<size_t> quota_of_group(const std::filesystem::path& group, bool version_2) {
  int64_t quota = 0;
  int64_t period = 0;
  if (version_2) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

std::optional<size_t> memory_of_group(const std::filesystem::path& group, bool version_2) {
  size_t limit = 0;
  std::ifstream(group / (version_2 ? "memory.max" : "memory.limit_in_bytes")) >> limit;
  return limit == 0 ? std::nullopt : std::optional(limit);
}

std::optional<size_t> tightest_limit(const std::filesystem::path& root,
                                     const std::string& controller,
                                     decltype(&quota_of_group) limit_of_group) {
  std::optional<size_t> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string name;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, name)) {
    const bool version_2 = controllers.empty();
    if (!version_2 && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos)
      continue;
    const auto mount = root / "sys/fs/cgroup" / (version_2 ? "" : controller);
    // Every ancestor's limit applies. In a container, the mount itself is the process's group.
    for (auto group = std::filesystem::path(name).relative_path();; group = group.parent_path()) {
      const auto quota = limit_of_group(mount / group, version_2);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
      if (group.empty()) break;
    }
  }
  return tightest;
}

}  // namespace

std::optional<size_t> cgroup_cpu_quota(const std::filesystem::path& root) {
  return tightest_limit(root, "cpu", quota_of_group);
}

std::optional<size_t> cgroup_memory_limit(const std::filesystem::path& root) {
  return tightest_limit(root, "memory", memory_of_group);
}

size_t usable_memory() {
  const auto installed = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min(installed, cgroup_memory_limit("/").value_or(installed));
}

size_t usable_cpus() {
  cpu_set_t allowed;
  const size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : std::max(1U, std::thread::hardware_concurrency());
  return std::min(cpus, cgroup_cpu_quota("/").value_or(cpus));
}

}  // namespace frun
