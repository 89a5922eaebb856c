#include "core/runtime/shared_logs.hpp"

#include <algorithm>

#include "core/runtime/shutdown.hpp"
#include "core/spec/start_order.hpp"

namespace frun {
namespace {

bool start_together(const StartTurn& a, const StartTurn& b) {
  return a.level == b.level && !a.on_demand && !b.on_demand &&
         std::ranges::is_permutation(a.after, b.after);
}

}  // namespace

void join_shared_logs(const Pipeline& pipeline, std::span<InputQueues::Limits> limits) {
  const std::vector<StartTurn> turns = start_turns(pipeline.inputs);
  for (auto turn = turns.begin(); turn != turns.end(); ++turn) {
    const InputConnector& input = pipeline.inputs[turn->input];
    const auto joins = [&](const StartTurn& earlier) {
      // Under --once, an input ends before the next one in the order starts.
      if (pipeline.settings.once && !start_together(earlier, *turn)) return false;
      return input.source->join(*pipeline.inputs[earlier.input].source);
    };
    naming_connector(input.name, [&] {
      const auto first = std::find_if(turns.begin(), turn, joins);
      if (first != turn) limits[turn->input].log = limits[first->input].log = first->input;
    });
  }
}

}  // namespace frun
