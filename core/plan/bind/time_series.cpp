#include "core/plan/bind/time_series.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/data/calendar.hpp"
#include "core/data/ticks.hpp"
#include "core/functions/clock.hpp"
#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/literals.hpp"
#include "core/plan/bind/table.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

/// An interval in the units in which `type` is stored, rounded up. A month counts as 31 days.
Value interval_in_units(const DataType& type, const DataType& interval, int64_t amount) {
  constexpr int128 kMicrosPerLongMonth = 31 * int128{kMicrosPerDay};
  const int128 micros = interval.id == TypeId::LongInterval ? amount * kMicrosPerLongMonth : amount;
  int128 units = micros;
  if (type.id == TypeId::Date) units = (micros + kMicrosPerDay - 1) / kMicrosPerDay;
  if (type.id == TypeId::Time) units = micros * kNanosPerMicro;
  return static_cast<int64_t>(std::min<int128>(units, std::numeric_limits<int64_t>::max()));
}

}  // namespace

ExprPtr bind_clock(std::string_view name, const Span& span) {
  if (name == "now" || name == "current_timestamp" || name == "localtimestamp")
    return make_now(span);
  if (name == "current_date") return make_cast(make_now(span), {TypeId::Date}, span);
  if (name == "current_time" || name == "localtime")
    return make_cast(make_now(span), {TypeId::Time}, span);
  return nullptr;
}

Lateness bind_lateness(const Context& context, const Field& field, size_t column,
                       const ast::Expr& amount) {
  const Span& span = amount.span;
  if (!has_ticks(field.type) || field.type.is_interval()) {
    throw DiagnosticError(
        span, fmt::format("LATENESS needs a number, a date or a time, but \"{}\" is {}", field.name,
                          field.type.to_string()));
  }
  ExprPtr bound = bind_constant(context, amount, "LATENESS");
  const bool is_number = field.type.is_numeric();
  if (is_number ? !bound->type.is_numeric() : !bound->type.is_interval()) {
    throw DiagnosticError(span,
                          fmt::format("the LATENESS of a {} must be {}", field.type.to_string(),
                                      is_number ? "a number" : "an interval"),
                          is_number ? "" : "write it like LATENESS INTERVAL 1 HOUR");
  }
  if (is_number) bound = make_cast(bound, field.type, span);
  const Value value = constant_value(*bound, span);
  if (is_null(value) || to_tick(value) < 0)
    throw DiagnosticError(span, "LATENESS cannot be NULL or negative");
  return {column,
          is_number ? value : interval_in_units(field.type, bound->type, std::get<int64_t>(value)),
          std::string(span.text())};
}

void ViewLateness::mark_used(const std::string& view) {
  if (const auto found = by_view_.find(view); found != by_view_.end()) found->second.used = true;
}

void ViewLateness::apply(const Context& context, const ast::Name& view, BoundQuery& query) const {
  const auto found = by_view_.find(view.text);
  if (found == by_view_.end()) return;
  const ast::Names& names = query.relation.names;
  NodePtr rows = query.ordered_root;
  ast::Names columns;
  for (const ast::Statement* statement : found->second.statements) {
    const auto& lateness = std::get<ast::SetLateness>(statement->node);
    columns.push_back(lateness.column);
    const size_t column = find_columns(view, names, columns, "the view's LATENESS").back();
    rows = make_time(
        {TimeNode::DropLate{bind_lateness(context, rows->schema[column], 0, *lateness.value),
                            view.text, texts_of(names)},
         column},
        rows);
  }
  query.ordered_root = rows;
  query.relation.node = select_columns(rows, first_columns(names.size()));
}

void ViewLateness::check_all_used() const {
  for (const auto& [name, of_view] : by_view_) {
    if (of_view.used) continue;
    throw DiagnosticError(of_view.statements[0]->name.span,
                          fmt::format("there is no view \"{}\"", name),
                          "in a table, write LATENESS after the column's type");
  }
}

}  // namespace frun::binder
