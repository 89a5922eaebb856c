#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/plan/plan.hpp"
#include "core/spec/table_change.hpp"

namespace frun {

/// Equal rows as one, in sorted order, and none of weight 0.
std::vector<WeightedRow> consolidated(std::vector<WeightedRow> rows);

/// The engine behind boxed rows instead of connectors, for `feldera-run test`.
class RowEngine {
 public:
  struct StepResult {
    /// For each view of the program: its consolidated changes. Empty if it is not in the plan.
    std::vector<std::vector<WeightedRow>> changes;
    /// Errors in SQL, as a run would report them. The rows that caused them are skipped.
    std::vector<std::string> sql_errors;
    /// Why changes were rejected, such as an update of a missing key.
    std::vector<std::string> rejects;
  };

  /// `program` and `plan` must outlive the engine.
  RowEngine(const Program& program, const Plan& plan, size_t workers);
  ~RowEngine();

  /// Applies `changes`, in order, as one step in which NOW() is `now`.
  StepResult step(const std::vector<TableChange>& changes, int64_t now);
  /// Stores the plan and the state, and goes on from them as a restart does, with `workers`, and
  /// with `program`, of which `fresh` is a plan. Throws ProgramChanged.
  void restart(const Program& program, const Plan& fresh, size_t workers);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace frun
