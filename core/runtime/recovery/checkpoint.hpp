#pragma once

#include "core/runtime/recovery/input_progress.hpp"
#include "core/runtime/rejects_file.hpp"

namespace frun {

/// All that belongs with one snapshot of the circuit. It is written last, so its file says that the
/// snapshot is whole, and that every output holds the steps up to it, but for `undelivered`.
struct Checkpoint {
  struct Input {
    std::string name;
    /// What must stay the same about it.
    std::string signature;
    InputProgress progress;

    static auto fields(auto& self) { return std::tie(self.name, self.signature, self.progress); }
  };
  struct Output {
    std::string view;
    std::string signature;
    /// From Sink::checkpoint.
    std::string mark;

    static auto fields(auto& self) { return std::tie(self.view, self.signature, self.mark); }
  };
  /// The names of the outputs that have yet to get something of the steps so far.
  struct Undelivered {
    /// The snapshot has their buffers.
    std::vector<std::string> buffers;
    /// The next step gives them their view's contents.
    std::vector<std::string> contents;

    static auto fields(auto& self) { return std::tie(self.buffers, self.contents); }
  };

  /// Random, and the same for as long as the state lives.
  std::string state_id;
  uint64_t generation = 0;
  /// The oldest generation that is kept: one to fall back to, or this.
  uint64_t oldest_kept = 0;
  /// The last step that the snapshot holds.
  uint64_t step = 0;
  uint64_t snapshot_bytes = 0;
  /// From store_plan.
  std::string plan;
  /// In the order that numbers lanes and the journal's chunks.
  std::vector<Input> inputs;
  /// By name.
  std::map<std::string, Output> outputs;
  RejectsMark rejects;
  /// It follows the other fields, unless the block ends there.
  Undelivered undelivered;

  static auto fields(auto& self) {
    return std::tie(self.state_id, self.generation, self.oldest_kept, self.step,
                    self.snapshot_bytes, self.plan, self.inputs, self.outputs, self.rejects);
  }
};

}  // namespace frun
