#pragma once

#include "core/runtime/inputs.hpp"
#include "core/spec/start_order.hpp"

namespace frun {

/// Holds each input back until its turn, by `priority`, `input_type` and `start_after`.
///
/// It keeps nothing between runs: an input that had caught up does so again at once. A turn comes
/// only between steps, so the steps of finite inputs still do not depend on timing.
///
/// Threads: the step loop's.
class StartSequence {
 public:
  /// Before the inputs start. The arguments must outlive this.
  StartSequence(const Pipeline& pipeline, Inputs& inputs);

  /// One for each input, after those that it waits for.
  const std::vector<StartTurn>& turns() const { return turns_; }

  /// Starts the inputs whose turn has come. Returns whether the start is over: all but those
  /// on demand have started, and none has a backlog that the run should be seen to wait for.
  bool advance();

  /// For a run in which nothing can resume an input: warns of those on demand, and under --once
  /// leaves them out.
  void skip_those_on_demand();

 private:
  /// How far one input has come.
  struct Standing {
    bool lets_followers_start = false;
    bool lets_lower_levels_start = false;
    bool is_ready = false;
  };

  Standing standing_of(size_t input) const;

  const Pipeline& pipeline_;
  Inputs& inputs_;
  std::vector<StartTurn> turns_;
  bool all_have_started_ = false;
  bool is_over_ = false;
};

}  // namespace frun
