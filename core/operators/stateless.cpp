#include "core/operators/stateless.hpp"

#include <utility>

namespace frun {

void Filter::push(size_t /*port*/, const Batch& batch, const Task& task) {
  RowErrors errors;
  const RowMask kept = evaluate_filter(std::get<FilterNode>(node_.op).conjuncts, batch, errors);
  task.report(errors, batch, node_.inputs[0]->schema);
  if (kept.any()) emit(batch.select(kept), task);
}

void Project::push(size_t /*port*/, const Batch& batch, const Task& task) {
  const RowMask rows = RowMask::first(batch.size);
  RowErrors errors;
  Batch result{batch.size, {}, batch.weights};
  result.columns.reserve(node_.schema.size());
  for (const ExprPtr& expr : std::get<ProjectNode>(node_.op).exprs) {
    result.columns.push_back(evaluate(*expr, batch, rows, errors));
  }
  if (!errors.list.empty()) {
    task.report(errors, batch, node_.inputs[0]->schema);
    result = result.select(rows & ~errors.rows);
  }
  emit(result, task);
}

Values::Values(const Node& node)
    : batches_(make_batches(node.schema, std::get<ValuesNode>(node.op).rows)) {}

void Values::run(size_t /*round*/, size_t /*index*/, const Task& task) {
  for (const Batch& batch : std::exchange(batches_, {})) emit(batch, task);
}

}  // namespace frun
