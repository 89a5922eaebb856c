#include "core/runtime/start_sequence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/connector/generator.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {

StartSequence::StartSequence(const Pipeline& pipeline, Inputs& inputs)
    : pipeline_(pipeline), inputs_(inputs), turns_(start_turns(pipeline.inputs)) {
  FRUN_ASSERT(turns_.size() == pipeline.inputs.size());
  inputs_.queues().hold_all(InputQueues::Hold::Turn, true);
  advance();
}

bool StartSequence::advance() {
  if (is_over_ && all_have_started_) return true;
  InputQueues& queues = inputs_.queues();
  std::vector<Standing> standings(turns_.size());
  const auto is_done = [&](size_t input) { return standings[input].lets_followers_start; };
  size_t open_level = ~size_t{0};
  bool all_are_ready = true;
  all_have_started_ = true;
  for (const StartTurn& turn : turns_) {
    bool waits = queues.figures(turn.input).awaits_turn;
    if (waits && turn.level <= open_level && std::ranges::all_of(turn.after, is_done)) {
      queues.hold(turn.input, InputQueues::Hold::Turn, false);
      waits = false;
    }
    Standing& standing = standings[turn.input];
    if (!waits) standing = standing_of(turn.input);
    all_have_started_ = all_have_started_ && !waits;
    if (turn.on_demand) continue;
    if (!standing.lets_lower_levels_start) open_level = std::min(open_level, turn.level);
    all_are_ready = all_are_ready && standing.is_ready;
  }
  is_over_ = is_over_ || all_are_ready;
  return is_over_;
}

StartSequence::Standing StartSequence::standing_of(size_t input) const {
  const InputQueues::Figures queue = inputs_.queues().figures(input);
  if (queue.ended) return {true, true, true};
  const SourceInfo& info = inputs_.info(input);
  // A generator has no backlog, and may have no end.
  if (dynamic_cast<const Generator*>(pipeline_.inputs[input].source.get()) != nullptr) {
    return {.lets_lower_levels_start = !info.records, .is_ready = true};
  }
  // Under --once every input ends, and a run that waited for that would never be ready.
  if (pipeline_.settings.once) return {.is_ready = queue.caught_up || queue.pushed.bytes != 0};
  return {queue.caught_up && info.live, queue.caught_up, queue.caught_up};
}

void StartSequence::skip_those_on_demand() {
  for (const StartTurn& turn : turns_) {
    if (!turn.on_demand) continue;
    const InputConnector& input = pipeline_.inputs[turn.input];
    warn(fmt::format("connector {} {}, and only a run with --listen can resume it", input.name,
                     input.paused ? "is paused" : "starts after one that is paused"),
         pipeline_.secrets);
    if (pipeline_.settings.once) inputs_.queues().give_up(turn.input);
  }
}

}  // namespace frun
