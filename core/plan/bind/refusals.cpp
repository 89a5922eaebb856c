#include "core/plan/bind/refusals.hpp"

#include <fmt/core.h>

#include "core/plan/bind/faults.hpp"

namespace frun::binder {
namespace {

void check_join(const ast::Join& join) {
  if (join.kind == ast::Join::Kind::Semi) refuse(join.keywords, "SEMI JOIN", "use WHERE EXISTS");
  if (join.kind == ast::Join::Kind::Anti) {
    refuse(join.keywords, "ANTI JOIN", "use WHERE NOT EXISTS");
  }
}

/// Empty if the call has none.
std::string_view aggregate_modifier(const ast::Call& call) {
  if (call.distinct) return "DISTINCT";
  if (call.filter) return "FILTER";
  if (call.over) return "OVER";
  if (!call.order_by.empty()) return "ORDER BY";
  if (!call.within_distinct.empty()) return "WITHIN DISTINCT";
  if (call.ignore_nulls) return *call.ignore_nulls ? "IGNORE NULLS" : "RESPECT NULLS";
  return {};
}

}  // namespace

void refuse_form(const ast::Star& /*star*/, const Span& span) {
  throw DiagnosticError(span, "\"*\" can be used only in a select list, in ROW and in COUNT(*)");
}

void refuse_form(const ast::Lambda& /*lambda*/, const Span& span) {
  throw DiagnosticError(
      span, "a lambda can be used only as the second argument of a function such as TRANSFORM");
}

void refuse_form(const ast::NamedArgument& /*argument*/, const Span& span) {
  refuse(span, "a named argument");
}

void refuse_window_in(std::string_view clause, const Span& span) {
  throw DiagnosticError(span, fmt::format("a window function cannot be used in {}", clause),
                        clause == "WHERE" || clause == "HAVING" ? "filter by it with QUALIFY"
                                                                : "compute it in a subquery");
}

void check_supported(const ast::Source& source) {
  const auto* named = std::get_if<ast::NamedSource>(&source.node);
  if (named && !named->extension.empty()) refuse(source.span, "declaring columns in FROM");
  if (const auto* join = std::get_if<ast::Join>(&source.node)) check_join(*join);
}

void require_plain_call(const ast::Call& call) {
  const std::string_view modifier = aggregate_modifier(call);
  if (modifier.empty()) return;
  throw DiagnosticError(
      call.name.span, fmt::format("{} needs an aggregate function, but there is none named \"{}\"",
                                  modifier, call.name.text));
}

const ast::Expr& order_expr(const ast::OrderItem& item, const Span& call) {
  if (!item.expr) throw DiagnosticError(call, "ORDER BY ALL can order only a query");
  return *item.expr;
}

}  // namespace frun::binder
