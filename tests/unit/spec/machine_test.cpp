#include "core/spec/machine.hpp"

#include "tests/unit/spec/scratch_folder.hpp"

namespace frun {
namespace {

TEST_CASE("the tightest quota of a version 2 group and its ancestors counts, rounded up") {
  const ScratchFolder root;
  CHECK(cgroup_cpu_quota(root.path()) == std::nullopt);
  root.write("proc/self/cgroup", "0::/pods/one\n");
  root.write("sys/fs/cgroup/pods/one/cpu.max", "max 100000\n");
  CHECK(cgroup_cpu_quota(root.path()) == std::nullopt);
  root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  CHECK(cgroup_cpu_quota(root.path()) == 8);
  root.write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  CHECK(cgroup_cpu_quota(root.path()) == 3);
}

TEST_CASE("a version 1 quota is read from the cpu controller") {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  CHECK(cgroup_cpu_quota(root.path()) == std::nullopt);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  CHECK(cgroup_cpu_quota(root.path()) == 1);
}

}  // namespace
}  // namespace frun
