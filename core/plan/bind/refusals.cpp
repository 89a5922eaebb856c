#include "core/plan/bind/refusals.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "core/plan/bind/faults.hpp"

namespace frun::binder {
namespace {

constexpr std::string_view kRefusedOperators[] = {"similar to",
                                                  "overlaps",
                                                  "contains",
                                                  "equals",
                                                  "precedes",
                                                  "succeeds",
                                                  "immediately precedes",
                                                  "immediately succeeds"};

constexpr std::string_view kClockNames[] = {"now",       "current_timestamp", "current_date",
                                            "localtime", "current_time",      "localtimestamp"};

/// `Kind` numbers the `names`.
template <class Kind, size_t N>
std::string_view name_of(Kind kind, const std::array<const char*, N>& names) {
  return names[static_cast<size_t>(kind)];
}

void check_join(const ast::Join& join) {
  if (join.match_condition) refuse(join.keywords, "ASOF JOIN");
  if (join.apply) refuse(join.keywords, "APPLY");
  if (join.kind == ast::Join::Kind::Semi) refuse(join.keywords, "SEMI JOIN");
  if (join.kind == ast::Join::Kind::Anti) refuse(join.keywords, "ANTI JOIN");
}

}  // namespace

void refuse_form(const ast::Star& /*star*/, const Span& span) {
  throw DiagnosticError(span, "\"*\" can be used only in a select list and in COUNT(*)");
}

void refuse_form(const ast::Subquery& subquery, const Span& span) {
  constexpr std::array kNames{"a scalar subquery",   "EXISTS",         "IN or ANY with a subquery",
                              "ALL with a subquery", "an ARRAY query", "a MAP query",
                              "a TABLE argument"};
  refuse(span, name_of(subquery.kind, kNames), "join with the subquery in FROM instead");
}

void refuse_form(const ast::Constructor& constructor, const Span& span) {
  constexpr std::array kNames{"a ROW value", "an ARRAY value", "a MAP value",
                              "CUBE",        "ROLLUP",         "GROUPING SETS"};
  refuse(span, name_of(constructor.kind, kNames));
}

void refuse_form(const ast::Lambda& /*lambda*/, const Span& span) { refuse(span, "a lambda"); }

void refuse_form(const ast::NamedArgument& /*argument*/, const Span& span) {
  refuse(span, "a named argument");
}

void check_supported(const ast::Operation& operation, const Span& span) {
  if (operation.name == "[]") refuse(span, "indexing with [ ]");
  if (std::ranges::count(kRefusedOperators, operation.name) > 0) {
    refuse(span, absl::AsciiStrToUpper(operation.name));
  }
}

void check_supported(const ast::Call& call, const Span& span) {
  if (call.over) refuse(span, "a window function (OVER)");
  if (call.ignore_nulls) refuse(span, *call.ignore_nulls ? "IGNORE NULLS" : "RESPECT NULLS");
  if (!call.order_by.empty()) refuse(span, "ORDER BY in a function call");
  refuse_clock(call.name);
}

void check_supported(const ast::Source& source) {
  const Span& span = source.span;
  if (source.lateral) refuse(span, "LATERAL");
  if (std::holds_alternative<ast::Unnest>(source.node)) refuse(span, "UNNEST");
  if (std::holds_alternative<ast::Pivot>(source.node)) refuse(span, "PIVOT");
  if (std::holds_alternative<ast::Unpivot>(source.node)) refuse(span, "UNPIVOT");
  if (const auto* function = std::get_if<ast::TableFunction>(&source.node)) {
    refuse(span, "the table function " + absl::AsciiStrToUpper(function->name.text));
  }
  const auto* named = std::get_if<ast::NamedSource>(&source.node);
  if (named && !named->extension.empty()) refuse(span, "declaring columns in FROM");
  if (const auto* join = std::get_if<ast::Join>(&source.node)) check_join(*join);
}

void check_supported(const ast::Select& select) {
  if (!select.distinct_on.empty()) refuse(select.distinct_on.front()->span, "DISTINCT ON");
  if (!select.windows.empty()) refuse(select.windows.front().name.span, "WINDOW");
  if (select.qualify) refuse(select.qualify->span, "QUALIFY");
}

void check_supported(const ast::Query& query) {
  if (query.limit && query.limit->count) refuse(query.limit->count->span, "LIMIT or FETCH");
  if (query.limit && query.limit->offset) refuse(query.limit->offset->span, "OFFSET");
}

void refuse_clock(const ast::Name& name) {
  if (!name.quoted && std::ranges::count(kClockNames, name.text) > 0) {
    refuse(name.span, absl::AsciiStrToUpper(name.text));
  }
}

const ast::Name& qualifier_name(const ast::Expr& qualifier) {
  const auto* table = std::get_if<ast::Name>(&qualifier.node);
  if (!table) refuse(qualifier.span, "selecting a field of a value");
  return *table;
}

}  // namespace frun::binder
