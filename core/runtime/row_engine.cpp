#include "core/runtime/row_engine.hpp"

#include <deque>

#include "core/operators/mailbox.hpp"
#include "core/runtime/circuit.hpp"
#include "core/runtime/lowering.hpp"
#include "core/runtime/sql_errors.hpp"

namespace frun {
namespace {

/// A step's changes, with one piece for each table.
class BoxedInput final : public StepInput {
 public:
  BoxedInput(const Program& program, const Plan& plan)
      : program_(program), plan_(plan), tables_(program.tables.size()) {}

  /// Returns why the change is rejected, or nothing.
  std::string add(const TableChange& change) {
    const TablePlan& table = plan_.tables[change.table];
    const std::string& name = program_.tables[change.table].name;
    if (table.append_only && change.kind != TableChange::Kind::Insert) {
      return "table " + name + " is append-only";
    }
    if (change.kind == TableChange::Kind::Update && table.state != TableState::Keyed) {
      return "table " + name + " has no primary key, so takes no updates";
    }
    WeightedRow& row = tables_[change.table].emplace_back();
    row.weight = change.kind == TableChange::Kind::Delete ? -1 : 1;
    for (const size_t column : table.columns) row.values.push_back(change.values[column]);
    row.values.push_back(change.kind == TableChange::Kind::Update ? updated_columns(change, table)
                                                                  : Value());
    ++rows_;
    return {};
  }

  Operator::Work work() const override { return {tables_.size(), rows_}; }

  void read(size_t table, const Push& push) override {
    Schema schema = input_schema(program_.tables[table], plan_.tables[table]);
    schema.push_back({.type = {TypeId::Varbinary}});
    for (Batch& batch : make_batches(schema, tables_[table])) {
      Column updated = std::move(batch.columns.back());
      batch.columns.pop_back();
      push(table,
           {std::move(batch), Column::constant(Physical::Int64, int64_t{0}), std::move(updated)});
    }
  }

  Reject locate(size_t /*piece*/, int64_t /*record*/) const override { return {}; }
  bool starts_midway(size_t /*piece*/) const override { return false; }

 private:
  static Value updated_columns(const TableChange& change, const TablePlan& table) {
    std::string bits((table.columns.size() + 7) / 8, '\0');
    for (size_t i = 0; i < table.columns.size(); ++i) {
      if (!change.given[table.columns[i]]) continue;
      bits[i / 8] = static_cast<char>(bits[i / 8] | 1 << (i % 8));
    }
    return bits;
  }

  const Program& program_;
  const Plan& plan_;
  /// Each row's input columns, then its `updated_columns`.
  std::vector<std::vector<WeightedRow>> tables_;
  size_t rows_ = 0;
};

}  // namespace

std::vector<WeightedRow> consolidated(std::vector<WeightedRow> rows) {
  const auto less = [](const std::vector<Value>& a, const std::vector<Value>& b) {
    return std::lexicographical_compare(
        a.begin(), a.end(), b.begin(), b.end(), [](const Value& x, const Value& y) {
          const auto* p = std::get_if<double>(&x);
          const auto* q = std::get_if<double>(&y);
          return p != nullptr && q != nullptr ? sql_less(*p, *q) : x < y;
        });
  };
  std::map<std::vector<Value>, int64_t, decltype(less)> totals;
  for (WeightedRow& row : rows) totals[std::move(row.values)] += row.weight;
  rows.clear();
  for (const auto& [values, weight] : totals) {
    if (weight != 0) rows.push_back({values, weight});
  }
  return rows;
}

/// Boxes the rows that it is pushed.
class RowCollector final : public Operator {
 public:
  void push(size_t /*port*/, const Batch& batch, const Task& task) override {
    for (size_t row = 0; row < batch.size; ++row) rows_.post(task.order, row_at(batch, row));
  }

  std::vector<WeightedRow> take() {
    std::vector<WeightedRow> rows;
    for (auto& [order, row] : rows_.take()) rows.push_back(std::move(row));
    return rows;
  }

 private:
  Mailbox<WeightedRow> rows_;
};

class RowEngine::Impl {
 public:
  Impl(const Program& program, const Plan& plan, size_t workers)
      : program_(program),
        plan_(plan),
        views_(plan.views.size()),
        circuit_(program, plan, workers) {
    for (size_t view = 0; view < views_.size(); ++view) {
      if (plan.views[view].root) circuit_.watch_changes(view, plan.views[view].key, views_[view]);
    }
  }

  StepResult step(const std::vector<TableChange>& changes) {
    StepResult result;
    BoxedInput input(program_, plan_);
    for (const TableChange& change : changes) {
      std::string reason = input.add(change);
      if (!reason.empty()) result.rejects.push_back(std::move(reason));
    }
    const StepReport report = circuit_.step(input);
    for (const Reject& reject : report.rejects) result.rejects.push_back(reject.reason);
    for (const SqlError& error : report.errors) {
      if (error.weight > 0) result.sql_errors.push_back(describe(error, program_));
    }
    for (size_t view = 0; view < views_.size(); ++view) {
      std::vector<WeightedRow> rows = views_[view].take();
      result.changes.push_back(plan_.views[view].keeps_input_order ? consolidated(std::move(rows))
                                                                   : std::move(rows));
    }
    return result;
  }

 private:
  const Program& program_;
  const Plan& plan_;
  std::deque<RowCollector> views_;
  Circuit circuit_;
};

RowEngine::RowEngine(const Program& program, const Plan& plan, size_t workers)
    : impl_(std::make_unique<Impl>(program, plan, workers)) {}

RowEngine::~RowEngine() = default;

RowEngine::StepResult RowEngine::step(const std::vector<TableChange>& changes) {
  return impl_->step(changes);
}

}  // namespace frun
