#include "core/operators/task.hpp"

#include <fmt/core.h>

#include "core/data/text.hpp"

namespace frun {

void Task::report(const RowErrors& errors, const Batch& batch, const Schema& schema) const {
  for (const RowError& error : errors.list) {
    report(error.fault, error.expr->span, batch, error.row, schema);
  }
}

void Task::report(Fault fault, const Span& expression, const Batch& batch, size_t row,
                  const Schema& schema) const {
  // The span's address stands for the expression, which owns it.
  log.add_error(
      order, &expression,
      {fault, expression, describe_row(batch, row, schema), batch.weights.view<int64_t>()[row]});
}

std::string describe_row(const Batch& batch, size_t row, const Schema& schema) {
  std::string text;
  for (size_t column = 0; column < schema.size(); ++column) {
    text += fmt::format("{}{} = {}", column == 0 ? "" : ", ", schema[column].name,
                        format_literal(schema[column].type, batch.columns[column].value(row)));
  }
  return text;
}

}  // namespace frun
