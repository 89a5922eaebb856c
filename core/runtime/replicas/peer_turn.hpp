#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace frun {

/// All that a step of a replica depends on besides its inputs. The journal keeps it.
struct PeerTurn {
  /// Random, and the same for all steps that one process is the first to run.
  uint64_t incarnation = 0;
  /// From the repartition topic.
  std::vector<std::string> messages;
  /// The offset after those; nothing while the start is not known.
  std::optional<int64_t> next_offset;
  /// The step reads input, or moves the clock.
  bool has_news = false;
  /// As Waves::Times::backlogs.
  std::vector<uint8_t> backlogs;
  /// The run ends with its inputs, and they have no more after this step.
  bool inputs_ended = false;
  /// Inputs that had ended in an earlier run are open again.
  bool begins_run = false;

  static auto fields(auto& self) {
    return std::tie(self.incarnation, self.messages, self.next_offset, self.has_news, self.backlogs,
                    self.inputs_ended, self.begins_run);
  }
};

}  // namespace frun
