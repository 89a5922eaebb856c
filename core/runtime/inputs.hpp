#pragma once

#include <thread>

#include "core/plan/plan.hpp"
#include "core/runtime/input_queues.hpp"
#include "core/runtime/shutdown.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

class StoredState;

/// A pipeline's sources, each reading on a thread of its own into a bounded queue. One that fails
/// fails the Shutdown.
class Inputs {
 public:
  /// Opens the sources, where `state` left them unless that is null. The arguments must outlive
  /// this.
  Inputs(Pipeline& pipeline, const Plan& plan, StoredState* state, Shutdown& shutdown);
  ~Inputs();

  void start();

  const SourceInfo& info(size_t input) const { return infos_[input]; }
  DecodeTarget target(size_t input) const;
  InputQueues& queues() { return queues_; }

 private:
  void read(size_t input);

  Pipeline& pipeline_;
  const Plan& plan_;
  Shutdown& shutdown_;
  std::vector<std::optional<InputResumption>> resumptions_;
  std::vector<SourceInfo> infos_;
  InputQueues queues_;
  std::vector<std::jthread> threads_;
};

}  // namespace frun
