#include "core/runtime/adhoc/evaluation.hpp"

#include "core/data/column_list.hpp"
#include "core/plan/adhoc/access.hpp"
#include "core/runtime/circuit.hpp"
#include "core/runtime/control/pipeline_control.hpp"
#include "core/runtime/sql_errors.hpp"

namespace frun {
namespace {

/// What the pipeline holds between two steps, as the input of a statement's step.
class StoredInput final : public StepInput {
 public:
  StoredInput(const AdhocStatement& statement, PipelineControl& control,
              const AllocationWatch::Check& check)
      : statement_(statement), control_(control), check_(check) {}

  Operator::Work work() const override { return {statement_.sources.empty() ? 0U : 1U}; }
  void read(size_t /*piece*/, const Push& push) override {
    control_.between_steps([&](Circuit& circuit, const Plan& /*plan*/) {
      const AllocationWatch watch(check_);
      for (size_t table = 0; table < statement_.sources.size(); ++table) {
        if (!statement_.plan.tables[table].is_read) continue;
        read_table(table, circuit.contents(statement_.sources[table]), push);
      }
    });
  }
  Reject locate(size_t /*piece*/, int64_t /*record*/) const override { return {}; }
  bool starts_midway(size_t /*piece*/) const override { return false; }
  Lane lane(size_t /*piece*/) const override { return {}; }

 private:
  void read_table(size_t table, const Contents& contents, const Push& push) const {
    const Plan& plan = statement_.plan;
    const std::optional<uint64_t> enough = needed_rows(plan);
    uint64_t count = 0;
    const auto visit = [&](const Batch& rows) {
      push(table, {detached(rows)});
      count += rows.size;
      return !enough || count < *enough;
    };
    const std::vector<size_t>& columns = plan.tables[table].columns;
    const auto keys = needed_keys(plan, table, contents.key());
    if (!keys) return contents.scan(columns, visit);
    const Schema schema = project_schema(statement_.program.tables[table].schema, contents.key());
    for (const Batch& some : make_batches(schema, *keys)) contents.find(some, columns, visit);
  }

  const AdhocStatement& statement_;
  PipelineControl& control_;
  const AllocationWatch::Check& check_;
};

/// For a circuit of one worker.
class AnswerRows final : public Operator {
 public:
  void push(size_t /*port*/, const Batch& batch, const Task& /*task*/) override {
    rows.push_back(detached(batch));
  }

  std::vector<Batch> rows;
};

}  // namespace

std::vector<Batch> evaluate_adhoc(const AdhocStatement& statement, PipelineControl& control,
                                  int64_t now, const AllocationWatch::Check& check) {
  const AllocationWatch watch(check);
  AnswerRows answer;
  Circuit circuit(statement.program, statement.plan, 1);
  circuit.watch_contents(0, answer);
  circuit.set_clock(now);
  circuit.stop_clock();
  for (size_t table = 0; table < statement.sources.size(); ++table) circuit.close_table(table);
  StoredInput input(statement, control, check);
  for (const SqlError& error : circuit.step(input).errors) {
    if (error.weight > 0) throw RunError(describe(error, statement.program, "the query"));
  }
  return std::move(answer.rows);
}

}  // namespace frun
