#pragma once

#include "core/plan/plan.hpp"
#include "core/runtime/recovery/state_folder.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// What a run finds in its state folder: the newest checkpoint that is whole, with a whole snapshot
/// and journal, fitted to the pipeline. Or nothing, at the first run.
class StoredState {
 public:
  /// Locks the folder, and checks every file that recovery will read. Puts the pipeline's inputs in
  /// the stored order. Throws a DiagnosticError if the state is of another program, and RunError if
  /// it is damaged beyond a fallback. The arguments must outlive this.
  StoredState(Pipeline& pipeline, const Plan& fresh, FileSystem& files);

  const StateFolder& folder() const { return folder_; }
  const Plan& plan() const { return resumed_plan_ ? *resumed_plan_ : fresh_; }

  /// There is no snapshot and no journal, and `checkpoint` has only an id and the inputs.
  bool is_new() const { return is_new_; }
  const Checkpoint& checkpoint() const { return checkpoint_; }
  /// The journal's last step, and where that brought the inputs.
  uint64_t last_step() const { return last_step_; }
  const std::vector<InputProgress>& progress() const { return progress_; }
  InputResumption take_resumption(size_t input) { return std::move(resumptions_[input]); }
  /// The last generation that has any file.
  uint64_t last_generation() const { return last_generation_; }

  /// False for an output that was added, or that has changed and so starts anew.
  bool knows(const OutputConnector& output) const;
  /// The snapshot or the journal has changes in the output's buffer.
  bool has_buffer(const OutputConnector& output) const { return buffers_.contains(output.name); }
  /// The first step after the snapshot gives the output its view's contents.
  bool owes_contents(const OutputConnector& output) const;
  SinkRecovery sink_recovery(const OutputConnector& output) const;

 private:
  bool holds_no_step() const;
  void load_newest();
  void load(uint64_t generation);
  void scan_journal();
  /// Throws ProgramChanged.
  void fit_pipeline();
  void start_anew();

  Pipeline& pipeline_;
  const Plan& fresh_;
  StateFolder folder_;
  std::optional<Plan> resumed_plan_;
  bool is_new_ = false;
  Checkpoint checkpoint_;
  uint64_t last_step_ = 0;
  uint64_t last_generation_ = 0;
  std::vector<InputProgress> progress_;
  std::vector<InputResumption> resumptions_;
  std::set<std::string> buffers_;
};

}  // namespace frun
