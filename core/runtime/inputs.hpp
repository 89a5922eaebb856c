#pragma once

#include <thread>

#include "core/plan/plan.hpp"
#include "core/runtime/input_queues.hpp"
#include "core/runtime/shutdown.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

class StoredState;

/// The most that a step takes from one input, unless that limits it further.
size_t step_bytes(const RunSettings& settings);

DecodeTarget decode_target(const Table& table, const TablePlan& plan);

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
  InputQueues& queues() { return *queues_; }
  /// For those that outlive this.
  const std::shared_ptr<InputQueues>& shared_queues() const { return queues_; }

 private:
  void read(size_t input);

  Pipeline& pipeline_;
  const Plan& plan_;
  Shutdown& shutdown_;
  std::vector<std::optional<InputResumption>> resumptions_;
  std::vector<SourceInfo> infos_;
  std::shared_ptr<InputQueues> queues_;
  std::vector<std::jthread> threads_;
};

}  // namespace frun
