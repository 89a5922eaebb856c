#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/plan/bind/correlation.hpp"
#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/refusals.hpp"
#include "core/plan/bind/time_series.hpp"
#include "core/sql/characters.hpp"

// The part of ExprBinder that binds calls of scalar and aggregate functions.

namespace frun::binder {
namespace {

/// A function that takes a time unit as a bare word.
struct UnitArgument {
  std::string_view function;
  size_t position;
};

constexpr UnitArgument kUnitArguments[] = {
    {"timestampadd", 0}, {"timestampdiff", 0}, {"dateadd", 0},    {"datediff", 0},
    {"date_part", 0},    {"date_trunc", 1},    {"time_trunc", 1}, {"timestamp_trunc", 1}};

/// One bit of a BIGINT for each.
constexpr size_t kMaxGroupingArguments = 63;

/// PostgreSQL's order of arguments would otherwise read as a malformed date.
void check_unit_is_last(const ast::Call& call) {
  const auto* first =
      call.args.empty() ? nullptr : literal_of(*call.args[0], ast::Literal::Kind::String);
  if (first && !first->text.empty() && absl::ascii_isalpha(first->text.front())) {
    throw DiagnosticError(call.args[0]->span, "DATE_TRUNC takes the unit last",
                          "write it like DATE_TRUNC(t, MONTH)");
  }
}

bool is_count_star(const ast::Call& call) {
  const auto* star = call.args.size() == 1 ? std::get_if<ast::Star>(&call.args[0]->node) : nullptr;
  return star && !star->qualifier && star->excluded.empty() && star->replaced.empty() &&
         !call.distinct && function_name(call) == "count";
}

bool is_grouping(std::string_view name) {
  return name == "grouping" || name == "grouping_id" || name == "group_id";
}

void check_grouping_call(const ast::Call& call, const Span& span) {
  require_plain_call(call);
  if (function_name(call) == "group_id") {
    if (!call.args.empty()) throw DiagnosticError(span, "GROUP_ID takes no arguments");
  } else if (call.args.empty() || call.args.size() > kMaxGroupingArguments) {
    throw DiagnosticError(
        span, fmt::format("GROUPING takes from 1 to {} arguments", kMaxGroupingArguments));
  }
}

/// A DEFAULT can name no column, so the metadata is its only one.
ExprPtr bind_connector_metadata(const ast::Call& call, const Span& span, const Clause& clause) {
  if (!call.args.empty()) throw DiagnosticError(span, "CONNECTOR_METADATA takes no arguments");
  if (clause.name == "DEFAULT") return make_column(0, kVariantType, true, span);
  throw DiagnosticError(span, "CONNECTOR_METADATA() can be used only in a column's DEFAULT",
                        "give the table such a column, and read that");
}

ast::Names lambda_parameter_names(const ast::Lambda& lambda) {
  ast::Names names;
  for (const ast::Expr* parameter : items_of(*lambda.parameters)) {
    const auto* name = std::get_if<ast::Name>(&parameter->node);
    if (!name) throw DiagnosticError(parameter->span, "a lambda's parameter must be a name");
    names.push_back(*name);
  }
  require_distinct(names, "the lambda's parameters");
  return names;
}

/// Cuts a list back to its present length when it goes.
template <class List>
class LengthKeeper {
 public:
  explicit LengthKeeper(List& list) : list_(list), length_(list.size()) {}
  LengthKeeper(const LengthKeeper&) = delete;
  LengthKeeper& operator=(const LengthKeeper&) = delete;
  ~LengthKeeper() { list_.resize(length_); }

 private:
  List& list_;
  size_t length_;
};

}  // namespace

std::string function_name(const ast::Call& call) { return absl::AsciiStrToLower(call.name.text); }

ExprPtr ExprBinder::bind_form(const ast::Call& call, const ast::Expr& expr, const Clause& clause) {
  const std::string name = function_name(call);
  if (context_.definitions.has_function(call.name)) {
    require_plain_call(call);
    return context_.definitions.call(call.name, bind_all(call.args, clause), expr.span);
  }
  if (call.over) return bind_window_call(call, expr.span, clause);
  if (is_aggregate(name) || is_grouping(name)) return bind_group_value(call, expr, clause);
  if (is_window_function(name)) {
    throw DiagnosticError(expr.span, fmt::format("{} needs OVER", absl::AsciiStrToUpper(name)),
                          "write it like RANK() OVER (ORDER BY x)");
  }
  require_plain_call(call);
  if (ExprPtr time = call.args.empty() ? bind_clock(name, expr.span) : nullptr) return time;
  if (name == "connector_metadata") return bind_connector_metadata(call, expr.span, clause);
  if (name == "param") return bind_parameter(call, expr.span);
  if (call.args.size() == 2 && std::holds_alternative<ast::Lambda>(call.args[1]->node)) {
    return bind_lambda_call(call, expr.span, clause);
  }
  return bind_scalar_call(call, expr.span, clause);
}

ExprPtr ExprBinder::bind_scalar_call(const ast::Call& call, const Span& span,
                                     const Clause& clause) {
  const std::string name = function_name(call);
  if (name == "date_trunc") check_unit_is_last(call);
  const auto* unit = std::ranges::find(kUnitArguments, name, &UnitArgument::function);
  std::vector<ExprPtr> args;
  for (const ast::Expr* arg : call.args) {
    const auto* word = std::get_if<ast::Name>(&arg->node);
    const bool is_unit = word && unit != std::end(kUnitArguments) && unit->position == args.size();
    args.push_back(is_unit ? make_constant({TypeId::Varchar}, word->text, arg->span)
                           : bind(*arg, clause));
  }
  return make_call(name, std::move(args), span);
}

ExprPtr ExprBinder::bind_lambda_call(const ast::Call& call, const Span& span,
                                     const Clause& clause) {
  const std::string name = function_name(call);
  const auto& lambda = std::get<ast::Lambda>(call.args[1]->node);
  const ast::Names names = lambda_parameter_names(lambda);
  const ExprPtr subject = bind(*call.args[0], clause);
  const std::vector<ExprPtr> parameters = make_lambda_parameters(name, subject, names.size(), span);
  const LengthKeeper keeper(lambda_parameters_);
  for (size_t i = 0; i < names.size(); ++i) {
    lambda_parameters_.emplace_back(names[i].text, parameters[i]);
  }
  return make_lambda_call(name, subject, parameters, bind(*lambda.body, clause), span);
}

ExprPtr ExprBinder::bind_parameter(const ast::Call& call, const Span& span) const {
  const auto* name =
      call.args.size() == 1 ? literal_of(*call.args[0], ast::Literal::Kind::String) : nullptr;
  if (!name) throw DiagnosticError(span, "PARAM takes the name of a parameter, in single quotes");
  const auto found = context_.parameters.find(name->text);
  if (found == context_.parameters.end()) {
    std::vector<std::string> known;
    for (const auto& entry : context_.parameters) known.push_back(entry.first);
    const std::string hint = did_you_mean(name->text, known);
    throw DiagnosticError(
        span, fmt::format("there is no parameter \"{}\"", name->text),
        hint.empty() ? "declare it under \"parameters\", or give it with --set" : hint);
  }
  if (!is_well_formed_utf8(found->second)) {
    throw DiagnosticError(span, fmt::format("parameter \"{}\" is not valid UTF-8", name->text));
  }
  return make_constant({TypeId::Varchar}, found->second, span);
}

ExprPtr ExprBinder::bind_group_value(const ast::Call& call, const ast::Expr& expr,
                                     const Clause& clause) {
  const Span& span = expr.span;
  Clause inner = clause.at_most(Allows::Aggregates);
  if (clause.allows == Allows::Windows) inner.name = "an aggregate";
  Term term{GroupingTerm{}, {}, {TypeId::BigInt}, span};
  if (is_grouping(function_name(call))) {
    check_grouping_call(call, span);
    term.operands = bind_all(call.args, inner);
  } else {
    auto [form, operands] = bind_aggregate(call, span, inner);
    term = {form, std::move(operands), form.function.type, span};
  }

  // An aggregate of nothing but an enclosing query's columns is one of that query.
  const std::vector<size_t> outer_values = only_outer_values(term.operands);
  if (!outer_values.empty() && context_.outer->takes_aggregate(outer_values)) {
    return bind_outer(expr);
  }
  if (clause.allows < Allows::Aggregates) {
    throw DiagnosticError(span, fmt::format("an aggregate cannot be used in {}", clause.name),
                          clause.name == "WHERE" ? "filter groups with HAVING" : "");
  }
  for (const ExprPtr& operand : term.operands) {
    if (!terms_.has_aggregate(operand)) continue;
    throw DiagnosticError(span, "an aggregate cannot contain another aggregate",
                          "compute the inner one in a subquery");
  }
  return terms_.add(std::move(term));
}

ExprBinder::AggregateParts ExprBinder::bind_aggregate(const ast::Call& call, const Span& span,
                                                      const Clause& clause) {
  const std::string name = function_name(call);
  AggregateRequest request{
      .name = name, .distinct = call.distinct, .ignore_nulls = call.ignore_nulls, .span = span};
  if (!is_count_star(call)) request.args = bind_all(call.args, clause);
  for (const ast::OrderItem& item : call.order_by) {
    const SortKey key = sort_key(item, 0);
    request.order_by.push_back(
        {bind(order_expr(item, span), clause), key.descending, key.nulls_first});
  }
  request.within_distinct = bind_all(call.within_distinct, clause);
  BoundAggregate bound = bind_aggregate_call(request);
  AggregateParts parts{{std::move(bound.function), bound.distinct}, std::move(bound.args)};

  ExprPtr filter = clause.filter;
  if (call.filter) {
    Clause condition = clause;
    condition.name = "FILTER";
    const ExprPtr own = bind_condition(*call.filter, condition);
    filter = filter ? make_and({filter, own}, span) : own;
  }
  if (!filter) return parts;
  for (ExprPtr& arg : parts.operands) {
    // Rows that the filter excludes must not fault.
    if (arg->can_fail || terms_.has<SubqueryTerm>(arg)) arg = only_if(filter, arg);
  }
  parts.form.filtered = true;
  parts.operands.push_back(filter);
  return parts;
}

}  // namespace frun::binder
