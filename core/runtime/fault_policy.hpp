#pragma once

#include "core/runtime/chunk_input.hpp"
#include "core/runtime/rejects_file.hpp"

namespace frun {

/// Decides, after each step and before its output, what its bad records and SQL errors lead to: a
/// line in the rejects file, or the end of the run.
class FaultPolicy {
 public:
  /// The arguments must outlive this.
  FaultPolicy(const Pipeline& pipeline, RejectsFile& rejects);

  /// Earlier runs have read records of this input, so its start is behind it.
  void pass_start(size_t input) { starts_[input].has_good_record = true; }

  /// Returns what the step adds to the rejects file. If the run must stop, writes that itself, and
  /// throws RunError.
  std::vector<Reject> review(const std::vector<ChunkInput::Outcome>& chunks,
                             const StepReport& report);
  /// The same for a step of the journal, which has passed before, whatever the settings are now.
  std::vector<Reject> collect(const std::vector<ChunkInput::Outcome>& chunks,
                              const StepReport& report) const;

 private:
  /// How an input began.
  struct Start {
    bool has_good_record = false;
    size_t rejects = 0;
    std::string first_reason;
  };

  void review_start(const ChunkInput::Outcome& chunk);
  void review_errors(const std::vector<SqlError>& errors) const;
  void review_rejects(const std::vector<Reject>& rejects) const;

  const Pipeline& pipeline_;
  RejectsFile& rejects_;
  std::vector<Start> starts_;
  /// The names of inputs with `on_error: stop`.
  std::vector<std::string> strict_inputs_;
};

}  // namespace frun
