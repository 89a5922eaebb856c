#pragma once

#include "core/runtime/chunk_input.hpp"
#include "core/runtime/rejects_file.hpp"

namespace frun {

/// Decides, after each step and before its output, what its bad records and SQL errors lead to: a
/// line in the rejects file, or the end of the run.
class FaultPolicy {
 public:
  /// `pipeline` must outlive this.
  explicit FaultPolicy(const Pipeline& pipeline);

  /// Throws RunError if the run must stop.
  void review(const std::vector<ChunkInput::Outcome>& chunks, const StepReport& report);

  uint64_t rejected_records() const { return rejects_.count(); }

 private:
  /// How an input began.
  struct Start {
    bool has_good_record = false;
    size_t rejects = 0;
    std::string first_reason;
  };

  void review_start(const ChunkInput::Outcome& chunk);
  void review_errors(const std::vector<SqlError>& errors);
  void reject(const std::vector<Reject>& rejects);

  const Pipeline& pipeline_;
  RejectsFile rejects_;
  std::vector<Start> starts_;
  /// The names of inputs with `on_error: stop`.
  std::vector<std::string> strict_inputs_;
};

}  // namespace frun
