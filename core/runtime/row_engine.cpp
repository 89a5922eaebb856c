#include "core/runtime/row_engine.hpp"

#include <deque>

#include "core/operators/mailbox.hpp"
#include "core/plan/stored/stored_plan.hpp"
#include "core/runtime/boxed_input.hpp"
#include "core/runtime/snapshot/memory_stream.hpp"
#include "core/runtime/sql_errors.hpp"

namespace frun {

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
      if (plan.views[view].root)
        circuit_.watch_changes(view, {{plan.views[view].key}}, views_[view]);
    }
  }

  std::unique_ptr<Impl> restarted(const Program& program, const Plan& fresh, size_t workers) const {
    auto plan = std::make_unique<Plan>(resume_plan(store_plan(program_, plan_), program, fresh));
    auto next = std::make_unique<Impl>(program, *plan, workers);
    next->resumed_plan_ = std::move(plan);
    MemoryStream state;
    circuit_.save(state);
    next->circuit_.restore(state);
    next->circuit_.admit_added_views();
    return next;
  }

  StepResult step(const std::vector<TableChange>& changes, int64_t now) {
    circuit_.set_clock(now);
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
  std::unique_ptr<Plan> resumed_plan_;
  const Program& program_;
  const Plan& plan_;
  std::deque<RowCollector> views_;
  Circuit circuit_;
};

RowEngine::RowEngine(const Program& program, const Plan& plan, size_t workers)
    : impl_(std::make_unique<Impl>(program, plan, workers)) {}

RowEngine::~RowEngine() = default;

RowEngine::StepResult RowEngine::step(const std::vector<TableChange>& changes, int64_t now) {
  return impl_->step(changes, now);
}

void RowEngine::restart(const Program& program, const Plan& fresh, size_t workers) {
  impl_ = impl_->restarted(program, fresh, workers);
}

}  // namespace frun
