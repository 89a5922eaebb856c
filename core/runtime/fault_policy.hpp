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

  /// What a step has left behind. The outcomes point into the report, so it is never copied.
  struct Step {
    Step(const ChunkInput& input, StepReport found)
        : chunks(input), report(std::move(found)), outcomes(input.outcomes(report)) {}
    Step(const Step&) = delete;

    bool has_faults() const;

    const ChunkInput& chunks;
    const StepReport report;
    const std::vector<ChunkInput::Outcome> outcomes;
  };

  /// If the run must stop, writes the rejects up to the cause, and throws RunError. A step of the
  /// journal has passed before, and is not reviewed again, whatever the settings are now.
  void review(const Step& step);
  /// Adds the step's rejects to the file, and returns their number.
  uint64_t write_rejects(const Step& step);

 private:
  /// How an input began.
  struct Start {
    bool has_good_record = false;
    size_t rejects = 0;
    std::string first_reason;
  };

  void write_bad_records(const Step& step, size_t chunk);
  void review_start(const ChunkInput::Outcome& chunk);
  void review_errors(const std::vector<SqlError>& errors) const;
  void review_rejects(const std::vector<Reject>& rejects) const;

  const Pipeline& pipeline_;
  RejectsFile& rejects_;
  std::vector<Start> starts_;
  /// The names of inputs with `on_error: stop`, also those that their rows have in other replicas.
  std::vector<std::string> strict_inputs_;
};

}  // namespace frun
