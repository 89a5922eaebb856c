#pragma once

#include <sys/types.h>

#include <memory>

#include "core/data/byte_stream.hpp"
#include "core/data/error.hpp"

namespace frun {

class Circuit;

/// The child has ended early, or hangs. The circuit has come to no harm.
class SnapshotLost : public RunError {
 public:
  using RunError::RunError;
};

/// A circuit's state as it was between two steps, to be written while later steps run.
///
/// It is a child process, which shares the circuit's pages until they are written to. The child
/// keeps no descriptor but a pipe to us, and dies with the thread that made it.
///
/// A lock that another thread holds at the fork stays held in the child. So `Operator::save` may
/// only read its state, allocate and write: it must not evaluate SQL, make a type, log or throw.
/// An allocator may still wait for such a thread, so a silent child is given up.
class FrozenState {
 public:
  /// Takes as long as copying the page tables does. Null if the system refuses another process;
  /// `Circuit::save` still works then.
  static std::unique_ptr<FrozenState> of(const Circuit& circuit);

  FrozenState(const FrozenState&) = delete;
  FrozenState& operator=(const FrozenState&) = delete;
  ~FrozenState();

  /// Writes what `Circuit::save` would have. Call it once, on any thread. Throws what `sink`
  /// throws, or SnapshotLost.
  void write_to(ByteSink& sink) const;
  /// Makes `write_to` throw soon. Any thread may call it.
  void abandon() const;

 private:
  FrozenState(pid_t child, int pipe) : child_(child), pipe_(pipe) {}

  pid_t child_;
  int pipe_;
};

}  // namespace frun
