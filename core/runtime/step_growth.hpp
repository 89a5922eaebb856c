#pragma once

#include <atomic>

#include "core/operators/operator.hpp"
#include "core/plan/plan.hpp"
#include "core/runtime/input_queues.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

class Circuit;

/// Lets the steps of a run over finite files grow where each replaces much of the results so far.
///
/// A share of a total, or a list that gets longer, is put out again in every step, so steps of one
/// size would take time in the square of the input. A step instead takes input in proportion to
/// what the one before it replaced, but at most a few times the size of the state, so that memory
/// stays in proportion too. Neither figure depends on timing.
class StepGrowth final : private Operator {
 public:
  using Shares = std::vector<InputQueues::Share>;

  /// Whether nothing else has a say in the size of steps: no limit, waterline, journal or client.
  static bool suits(const Pipeline& pipeline, const Plan& plan);

  /// Before the circuit's first step. All inputs of `queues` are positional.
  StepGrowth(Circuit& circuit, InputQueues& queues, size_t max_memory);

  /// Adds later chunks to the shares of the next step, if that pays.
  void extend(Shares& shares);

 private:
  /// Gets the changes of every operator that may replace its results.
  void push(size_t port, const Batch& batch, const Task& task) override;

  const Circuit& circuit_;
  InputQueues& queues_;
  size_t max_bytes_;
  /// Since the last `extend`.
  std::atomic<size_t> retracted_bytes_ = 0;
  std::atomic<size_t> retracted_rows_ = 0;
  std::atomic<size_t> inserted_rows_ = 0;
};

}  // namespace frun
