#pragma once

#include "core/runtime/circuit.hpp"
#include "core/spec/table_change.hpp"

namespace frun {

/// A step's changes as boxed rows, with one piece for each table.
class BoxedInput final : public StepInput {
 public:
  BoxedInput(const Program& program, const Plan& plan)
      : program_(program), plan_(plan), tables_(program.tables.size()) {}

  /// Returns why the change is rejected, or nothing.
  std::string add(const TableChange& change);

  Operator::Work work() const override { return {tables_.size(), rows_}; }
  void read(size_t table, const Push& push) override;
  Reject locate(size_t /*piece*/, int64_t /*record*/) const override { return {}; }
  bool starts_midway(size_t /*piece*/) const override { return false; }
  Lane lane(size_t /*piece*/) const override { return {}; }

 private:
  const Program& program_;
  const Plan& plan_;
  /// Each row's input columns, then its `updated_columns`.
  std::vector<std::vector<WeightedRow>> tables_;
  size_t rows_ = 0;
};

}  // namespace frun
