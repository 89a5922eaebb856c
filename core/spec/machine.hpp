#pragma once

#include <filesystem>
#include <optional>

namespace frun {

/// The CPUs that this process may use, by its affinity and its control groups; at least 1.
size_t usable_cpus();
/// The bytes that the machine has, or that this process's control groups allow.
size_t usable_memory();

/// The tightest CPU quota of this process's control groups (version 1 or 2), in CPUs, rounded up.
/// `root` holds `proc` and `sys`.
std::optional<size_t> cgroup_cpu_quota(const std::filesystem::path& root);
/// The same for memory, in bytes.
std::optional<size_t> cgroup_memory_limit(const std::filesystem::path& root);

}  // namespace frun
