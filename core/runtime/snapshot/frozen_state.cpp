#include "core/runtime/snapshot/frozen_state.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/runtime/circuit.hpp"

namespace frun {
namespace {

constexpr int kSnapshotPipeBytes = 1 << 20;
/// A child that works writes a MiB every few milliseconds.
constexpr int kChildSilenceMilliseconds = 60 * 1000;

/// Ends the child if the parent stops reading.
class ParentPipe final : public ByteSink {
 public:
  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) _exit(EXIT_FAILURE);
      bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }
};

/// Leaves the child the pipe as its standard output, and no lock, socket or file of its parent.
void keep_only_pipe(int pipe) {
  dup2(pipe, STDOUT_FILENO);
  close(STDIN_FILENO);
  closefrom(STDERR_FILENO);
}

/// If memory runs out, the system should end the snapshot, and not the pipeline.
void offer_to_oom_killer() {
  constexpr std::string_view kHighest = "1000";
  const int file = open("/proc/self/oom_score_adj", O_WRONLY);
  if (file < 0) return;
  std::ignore = write(file, kHighest.data(), kHighest.size());
  close(file);
}

/// Only the forking thread lives on in the child, which runs no destructor or exit handler.
[[noreturn]] void save_as_child(const Circuit& circuit, pid_t parent, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  keep_only_pipe(pipe);
  offer_to_oom_killer();
  set_memory_limit(0);  // Measuring would open a stream, and count the parent's pages.
  try {
    ParentPipe sink;
    circuit.save(sink);
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

/// Gives zero at the end.
size_t read_from_child(int pipe, std::span<char> buffer) {
  while (true) {
    pollfd waited{pipe, POLLIN, 0};
    const int ready = poll(&waited, 1, kChildSilenceMilliseconds);
    if (ready == 0) throw SnapshotLost("the process that takes a snapshot has stopped responding");
    const ssize_t size = ready < 0 ? -1 : read(pipe, buffer.data(), buffer.size());
    if (size >= 0) return size;
    if (errno != EINTR) throw_system_error("cannot read from the process that takes a snapshot");
  }
}

}  // namespace

std::unique_ptr<FrozenState> FrozenState::of(const Circuit& circuit) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return nullptr;
  fcntl(ends[1], F_SETPIPE_SZ, kSnapshotPipeBytes);
  // If whoever started us ignores this signal, there would be no exit status to wait for.
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  // The child keeps all signals blocked: an interrupt from the terminal is for its parent.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) save_as_child(circuit, parent, ends[1]);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  close(ends[1]);
  if (child > 0) return std::unique_ptr<FrozenState>(new FrozenState(child, ends[0]));
  close(ends[0]);
  return nullptr;
}

FrozenState::~FrozenState() {
  abandon();
  close(pipe_);
  while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void FrozenState::write_to(ByteSink& sink) const {
  std::vector<char> buffer(kSnapshotPipeBytes);
  while (const size_t size = read_from_child(pipe_, buffer)) sink.write({buffer.data(), size});
  // The child is left unreaped, so that its id stays safe to signal.
  siginfo_t end{};
  while (waitid(P_PID, child_, &end, WEXITED | WNOWAIT) != 0) {
    if (errno != EINTR) throw_system_error("cannot wait for the process that takes a snapshot");
  }
  if (end.si_code != CLD_EXITED) {
    throw SnapshotLost(
        fmt::format("the process that takes a snapshot was ended by signal {}", end.si_status));
  }
  if (end.si_status != EXIT_SUCCESS) throw SnapshotLost("the process that takes a snapshot failed");
}

void FrozenState::abandon() const { kill(child_, SIGKILL); }

}  // namespace frun
