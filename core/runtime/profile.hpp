#pragma once

#include <chrono>
#include <deque>
#include <map>

#include "core/operators/operator.hpp"
#include "core/plan/node.hpp"

namespace frun {

/// What one operator has done, summed over the workers.
struct OperatorProfile {
  /// Inserts and deletes alike.
  std::atomic<uint64_t> rows_out = 0;
  /// Without those of its consumers.
  std::atomic<int64_t> nanoseconds = 0;
  /// The most that it held at the end of a step.
  size_t state_bytes = 0;
};

/// Charges this thread's time to `profile`, if that is not null, except while an inner one lives.
class ProfiledTime {
 public:
  explicit ProfiledTime(OperatorProfile* profile);
  ProfiledTime(const ProfiledTime&) = delete;
  ProfiledTime& operator=(const ProfiledTime&) = delete;
  ~ProfiledTime();

 private:
  OperatorProfile* profile_;
  OperatorProfile* outer_ = nullptr;
};

/// What a circuit measures for `explain --analyze`. It must outlive the circuit.
class CircuitProfile {
 public:
  struct Probe {
    OperatorProfile* profile = nullptr;
    /// What the operator's producers are to push to.
    Operator* entrance = nullptr;
  };

  Probe attach(Operator& op);

  /// Reading the input, which is mostly decoding.
  OperatorProfile reading;
  uint64_t steps = 0;
  std::vector<const OperatorProfile*> tables;
  std::map<const Node*, const OperatorProfile*> nodes;

 private:
  std::deque<OperatorProfile> profiles_;
  std::vector<std::unique_ptr<Operator>> probes_;
};

}  // namespace frun
