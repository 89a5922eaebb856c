#include "core/plan/bind/values.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/functions/clock.hpp"
#include "core/plan/bind/from.hpp"
#include "core/plan/bind/literals.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/bind/rows.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

ast::Exprs cells_of_row(const ast::Expr& row) {
  ast::Exprs cells = items_of(row);
  return cells.empty() ? ast::Exprs{&row} : cells;
}

}  // namespace

void check_insert_width(size_t given, const Schema& target, const Span& span) {
  if (given == target.size()) return;
  throw DiagnosticError(span, fmt::format("this has {} column{}, but the INSERT needs {}", given,
                                          given == 1 ? "" : "s", target.size()));
}

Relation bind_values(const Context& context, const ast::Values& values, const Span& span,
                     const Schema* target) {
  const Input unit = bind_from(context, nullptr);
  ExprBinder binder(context, unit.scope, unit.node->schema);
  CommonTypes common("VALUES");
  std::vector<std::vector<ExprPtr>> bound;
  for (const ast::Expr* row : values.rows) {
    bound.push_back(binder.bind_all(cells_of_row(*row), {"VALUES", Allows::Subqueries}));
    if (target) {
      check_insert_width(bound.back().size(), *target, row->span);
      continue;
    }
    Schema columns;
    for (const ExprPtr& cell : bound.back()) {
      columns.push_back({unnamed_column(columns.size(), span).text, cell->type});
    }
    common.add(columns, row->span);
  }

  const Schema& schema = target ? *target : common.schema();
  Relation relation;
  for (size_t i = 0; i < schema.size(); ++i) relation.names.push_back(unnamed_column(i, span));
  // A row that reads the clock, a subquery or an enclosing query is a query of its own.
  std::vector<NodePtr> parts;
  std::vector<WeightedRow> constants;
  for (size_t row = 0; row < bound.size(); ++row) {
    std::vector<ExprPtr>& cells = bound[row];
    const ast::Exprs written = cells_of_row(*values.rows[row]);
    for (size_t i = 0; i < cells.size(); ++i) {
      cells[i] = make_cast(cells[i], schema[i].type, written[i]->span);
    }
    if (std::ranges::any_of(cells, [](const ExprPtr& cell) { return reads_clock(*cell); }) ||
        (!binder.terms().empty() && !binder.terms().reach(cells).terms.empty())) {
      parts.push_back(Rows(binder, unit.node).project(cells, texts_of(relation.names)));
      continue;
    }
    WeightedRow& constant = constants.emplace_back();
    for (size_t i = 0; i < cells.size(); ++i) {
      constant.values.push_back(constant_value(*cells[i], written[i]->span));
    }
  }
  if (!constants.empty()) parts.push_back(make_values(schema, std::move(constants)));
  relation.node = parts.size() == 1 ? parts[0] : make_union(std::move(parts));
  return relation;
}

}  // namespace frun::binder
