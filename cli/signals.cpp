#include "cli/signals.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csignal>

#include "cli/commands.hpp"

namespace frun {
namespace {

sigset_t stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Under nohup it is ignored, but would be received all the same once it is blocked.
  struct sigaction on_hangup {};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  return signals;
}

}  // namespace

SignalWatcher::SignalWatcher() {
  const sigset_t signals = stop_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  thread_ = std::thread([this] { watch(); });
}

SignalWatcher::~SignalWatcher() {
  finished_ = true;
  pthread_kill(thread_.native_handle(), SIGINT);
  thread_.join();
}

void SignalWatcher::watch() {
  const sigset_t signals = stop_signals();
  // Stop callbacks may wait for a lock, which must not delay the second signal.
  std::jthread stopper;
  for (int signal = 0; sigwait(&signals, &signal) == 0 && !finished_;) {
    // A terminal that closes and its shell each send one.
    if (signal == SIGHUP && received_ != 0) continue;
    if (received_.exchange(signal) != 0) _exit(kExitSignal + signal);
    stopper = std::jthread([this] { stop_.request_stop(); });
  }
}

}  // namespace frun
