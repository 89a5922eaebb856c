#include "core/plan/bind/expressions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/plan/bind/correlation.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/literals.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/bind/refusals.hpp"
#include "core/plan/bind/select_list.hpp"
#include "core/plan/bind/time_series.hpp"
#include "core/plan/bind/types.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

constexpr std::string_view kPeriodPredicates[] = {"overlaps",
                                                  "contains",
                                                  "equals",
                                                  "precedes",
                                                  "succeeds",
                                                  "immediately_precedes",
                                                  "immediately_succeeds"};

const ast::Constructor* row_constructor(const ast::Expr& expr) {
  const auto* list = std::get_if<ast::Constructor>(&expr.node);
  return list && list->kind == ast::Constructor::Kind::Row ? list : nullptr;
}

/// The ends of both periods, each of which is `(start, end)` or PERIOD(start, end).
ast::Exprs period_ends(const ast::Operation& predicate) {
  ast::Exprs ends;
  for (const ast::Expr* period : predicate.args) {
    const auto* call = std::get_if<ast::Call>(&period->node);
    const ast::Exprs items = call && call->name.text == "period" ? call->args : items_of(*period);
    const bool is_point = items.size() == 1 && !ends.empty() && predicate.name == "contains";
    if (items.size() != 2 && !is_point) {
      throw DiagnosticError(period->span, "this is not a period", "write it like (start, end)");
    }
    ends.insert(ends.end(), items.begin(), items.end());
  }
  return ends;
}

/// The i of SAFE_OFFSET(i), or null.
const ast::Expr* safe_offset_of(const ast::Expr& subscript) {
  const auto* call = std::get_if<ast::Call>(&subscript.node);
  if (!call || function_name(*call) != "safe_offset" || call->args.size() != 1) return nullptr;
  require_plain_call(*call);
  return call->args[0];
}

ExprPtr as_boolean(ExprPtr expr, std::string_view user, const Span& span) {
  if (expr->type.id != TypeId::Boolean && expr->type.id != TypeId::Null) {
    throw DiagnosticError(
        span, fmt::format("{} needs a BOOLEAN, but this is {}", user, expr->type.to_string()));
  }
  return make_cast(std::move(expr), {TypeId::Boolean}, span);
}

ExprPtr make_between(const ExprPtr& value, const ExprPtr& low, const ExprPtr& high,
                     const Span& span) {
  return make_and({make_call(">=", {value, low}, span), make_call("<=", {value, high}, span)},
                  span);
}

/// The wall-clock time of an instant in `zone`, or the instant of a wall-clock time there.
ExprPtr at_time_zone(const ExprPtr& time, const ExprPtr& zone, const Span& span) {
  const ExprPtr utc = make_constant({TypeId::Varchar}, std::string("UTC"), span);
  if (time->type.id == TypeId::TimestampTz) {
    return make_call("convert_timezone", {utc, zone, make_cast(time, {TypeId::Timestamp}, span)},
                     span);
  }
  return make_cast(make_call("convert_timezone", {zone, utc, time}, span), kTimestampTzType, span);
}

ExprPtr make_operation(const std::string& name, std::vector<ExprPtr> args, const Span& span) {
  if (name == "and") return make_and(std::move(args), span);
  if (name == "or") return make_or(std::move(args), span);
  if (name == "+" && args.size() == 1) return args[0];
  if (name == "between") return make_between(args[0], args[1], args[2], span);
  if (name == "between symmetric") {
    return make_or({make_between(args[0], args[1], args[2], span),
                    make_between(args[0], args[2], args[1], span)},
                   span);
  }
  if (name == "is_unknown") {
    return make_call("is_null", {as_boolean(args[0], "IS UNKNOWN", span)}, span);
  }
  if (name == "at time zone") return at_time_zone(args[0], args[1], span);
  return make_call(name, std::move(args), span);
}

}  // namespace

ExprPtr Aliases::get(const ast::Name& name) const {
  const std::vector<ExprPtr>& meanings = exprs_.at(name.text);
  for (const ExprPtr& expr : meanings) {
    if (!expr) abandon();
    if (same_expr(*expr, *meanings.front())) continue;
    throw DiagnosticError(name.span,
                          fmt::format("\"{}\" names two columns of the select list", name.text));
  }
  return meanings.front();
}

std::vector<std::string> Aliases::names() const {
  std::vector<std::string> names;
  names.reserve(exprs_.size());
  for (const auto& entry : exprs_) names.push_back(entry.first);
  std::ranges::sort(names);
  return names;
}

Clause Clause::at_most(Allows most) const {
  Clause narrower = *this;
  narrower.allows = std::min(allows, most);
  return narrower;
}

ExprBinder::ExprBinder(const ExprBinder& first, size_t width)
    : context_(first.context_),
      scope_(first.scope_),
      input_(first.input_),
      terms_(width),
      subplans_(first.subplans_) {}

ExprPtr ExprBinder::bind(const ast::Expr& expr, const Clause& clause) {
  const Limits::Level level(context_.limits, expr.span);
  ExprPtr bound = bind_node(expr, clause);
  context_.limits.check(bound, expr.span);
  return bound;
}

ExprPtr ExprBinder::bind_condition(const ast::Expr& expr, const Clause& clause) {
  return as_boolean(bind(expr, clause), clause.name, expr.span);
}

std::vector<ExprPtr> ExprBinder::bind_conjuncts(const ast::Expr& expr, const Clause& clause) {
  const ExprPtr condition = bind_condition(expr, clause);
  return condition->kind == ExprKind::And ? condition->args : std::vector{condition};
}

std::vector<ExprPtr> ExprBinder::bind_all(const ast::Exprs& exprs, const Clause& clause) {
  std::vector<ExprPtr> bound;
  bound.reserve(exprs.size());
  for (const ast::Expr* expr : exprs) bound.push_back(bind(*expr, clause));
  return bound;
}

Comparand ExprBinder::bind_comparand(const ast::Expr& expr, const Clause& clause) {
  const ast::Constructor* row = row_constructor(expr);
  if (!row || row->items.empty()) return {{bind(expr, clause)}};
  return bind_row(row->items, clause);
}

Comparand ExprBinder::bind_row(const ast::Exprs& items, const Clause& clause) {
  Comparand row;
  TakenNames taken;
  for (const ast::Expr* item : items) {
    const auto* named = std::get_if<ast::NamedArgument>(&item->node);
    for (ExprPtr& field : std::holds_alternative<ast::Star>(item->node)
                              ? bind_star(*this, *item, clause)
                              : std::vector{bind(named ? *named->value : *item, clause)}) {
      const ast::Name name = named ? named->name : unnamed_column(row.fields.size(), item->span);
      row.names.push_back(taken.take_free(name.text));
      row.fields.push_back(std::move(field));
    }
    Limits::check_width(row.fields.size(), item->span);
  }
  if (row.fields.empty()) throw DiagnosticError(items[0]->span, "EXCLUDE leaves no column");
  return row;
}

ExprPtr ExprBinder::bind_column(const Scope::Column& column, const Span& span) {
  return column_of(input_, column.index, span);
}

ExprPtr ExprBinder::bind_node(const ast::Expr& expr, const Clause& clause) {
  return std::visit(
      [&](const auto& form) -> ExprPtr {
        if constexpr (requires { refuse_form(form, expr.span); }) {
          refuse_form(form, expr.span);
        } else {
          return bind_form(form, expr, clause);
        }
      },
      expr.node);
}

// Literals

ExprPtr ExprBinder::bind_form(const ast::Literal& literal, const ast::Expr& expr,
                              const Clause& /*clause*/) {
  return bind_literal(literal, expr.span);
}

ExprPtr ExprBinder::bind_form(const ast::TypedLiteral& literal, const ast::Expr& expr,
                              const Clause& clause) {
  const Span& span = expr.span;
  if (!literal.type->units.empty()) return bind_interval(literal, span, clause);
  const DataType type = bind_type(context_, *literal.type);
  const std::string& text = std::get<ast::Literal>(literal.value->node).text;
  if (type.id == TypeId::Decimal) return bind_decimal(text, span);
  if (type.is_text()) return make_constant({TypeId::Varchar}, text, span);
  if (type.is_binary()) refuse(span, "this form of binary literal", "write it like x'00ff'");
  return bind_typed_text(type, text, span);
}

ExprPtr ExprBinder::bind_interval(const ast::TypedLiteral& literal, const Span& span,
                                  const Clause& clause) {
  const auto [type, multiple] = bind_interval_type(*literal.type);
  const auto* sign = std::get_if<ast::Operation>(&literal.value->node);
  const bool has_sign = sign && sign->args.size() == 1 && (sign->name == "-" || sign->name == "+");
  const auto* text =
      literal_of(has_sign ? *sign->args[0] : *literal.value, ast::Literal::Kind::String);
  if (!text && type.first_unit != type.last_unit) {
    throw DiagnosticError(span, "an interval of several fields must be written as a string");
  }
  ExprPtr interval = bind_typed_text(type, text ? text->text : "1", span);
  if (multiple != 1) {
    interval = make_call("*", {interval, make_constant({TypeId::Integer}, multiple)}, span);
  }
  if (!text) return make_call("*", {interval, bind(*literal.value, clause)}, span);
  return has_sign ? make_operation(sign->name, {interval}, span) : interval;
}

// Names

ExprPtr ExprBinder::find_lambda_parameter(const ast::Name& name) const {
  for (size_t i = lambda_parameters_.size(); i-- > 0;) {
    if (lambda_parameters_[i].first == name.text) return lambda_parameters_[i].second;
  }
  return nullptr;
}

bool ExprBinder::has_value(const ast::Name& name, const Clause& clause) const {
  return find_lambda_parameter(name) || scope_.find(nullptr, name) ||
         (clause.aliases && clause.aliases->contains(name));
}

bool ExprBinder::knows(const ast::Expr& reference, const Clause& clause) const {
  const auto* member = std::get_if<ast::Member>(&reference.node);
  const auto& name = std::get<ast::Name>(member ? member->object->node : reference.node);
  return (member && scope_.has_table(name)) || has_value(name, clause) ||
         (context_.outer && context_.outer->knows(reference));
}

ExprPtr ExprBinder::bind_outer(const ast::Expr& reference) {
  return terms_.add(context_.outer->capture(reference));
}

std::vector<size_t> ExprBinder::only_outer_values(const std::vector<ExprPtr>& exprs) const {
  const Terms::Reach reach = terms_.reach(exprs);
  if (!reach.columns.empty()) return {};
  std::vector<size_t> indexes;
  for (const size_t column : reach.terms) {
    const auto* outer = std::get_if<OuterTerm>(&terms_.find(column)->form);
    if (!outer) return {};
    indexes.push_back(outer->index);
  }
  return indexes;
}

ExprPtr ExprBinder::bind_alias(const ast::Name& name, const Clause& clause) const {
  ExprPtr aliased = clause.aliases->get(name);
  if (clause.allows < Allows::Windows && terms_.has<WindowTerm>(aliased)) {
    refuse_window_in(clause.name, name.span);
  }
  return aliased;
}

ExprPtr ExprBinder::bind_form(const ast::Name& name, const ast::Expr& expr, const Clause& clause) {
  if (ExprPtr parameter = find_lambda_parameter(name)) return parameter;
  const bool aliased = clause.aliases && clause.aliases->contains(name);
  if (aliased && clause.alias_rank == AliasRank::First) return bind_alias(name, clause);
  if (const auto* column = scope_.find(nullptr, name)) return bind_column(*column, expr.span);
  if (aliased && clause.alias_rank == AliasRank::AfterColumns) return bind_alias(name, clause);
  if (context_.outer && context_.outer->knows(expr)) return bind_outer(expr);
  if (aliased) return bind_alias(name, clause);
  if (name.text == "pi") return make_call("pi", {}, expr.span);
  if (name.text == "unknown" && !name.quoted)
    return make_constant({TypeId::Boolean}, {}, expr.span);
  if (ExprPtr time = name.quoted || name.text == "now" ? nullptr : bind_clock(name.text, expr.span))
    return time;
  if (clause.later_aliases && clause.later_aliases->contains(name)) {
    throw DiagnosticError(
        name.span, fmt::format("the alias \"{}\" cannot be used in {}", name.text, clause.name),
        "repeat its expression, or filter in an outer query");
  }
  scope_.refuse_column(nullptr, name,
                       clause.aliases ? clause.aliases->names() : std::vector<std::string>());
}

// In `a.b`, a table `a` comes before a value `a` with fields, and both before any enclosing query.
ExprPtr ExprBinder::bind_form(const ast::Member& member, const ast::Expr& expr,
                              const Clause& clause) {
  const auto* table = std::get_if<ast::Name>(&member.object->node);
  if (table && !find_lambda_parameter(*table)) {
    if (const auto* column = scope_.find(table, member.field)) {
      return bind_column(*column, expr.span);
    }
    const Scope::Column* value = scope_.find(nullptr, *table);
    const bool has_fields = value && input_[value->index].type.is_nested();
    if (!has_fields && !scope_.has_table(*table) && context_.outer && context_.outer->knows(expr)) {
      return bind_outer(expr);
    }
    if (scope_.has_table(*table) ? !has_fields : !has_value(*table, clause)) {
      scope_.refuse_column(table, member.field);
    }
  }
  return make_field(bind(*member.object, clause), member.field.text, expr.span);
}

// Operators

ExprPtr ExprBinder::bind_form(const ast::Operation& operation, const ast::Expr& expr,
                              const Clause& clause) {
  const Span& span = expr.span;
  const auto& [name, args, negated] = operation;
  if (name == "similar to") refuse(span, "SIMILAR TO");
  if (name == "-" && args.size() == 1) {
    // The sign belongs to the number, or the smallest INTEGER would be a BIGINT.
    const auto* number = literal_of(*args[0], ast::Literal::Kind::Number);
    if (number) return bind_number("-" + number->text, span);
  }
  ExprPtr result;
  if (is_comparison_name(name)) {
    const Comparand left = bind_comparand(*args[0], clause);
    result = compare(name, left, bind_comparand(*args[1], clause), span);
  } else if (std::ranges::count(kPeriodPredicates, name) > 0) {
    result = make_call(name, bind_all(period_ends(operation), clause), span);
  } else if (const ast::Expr* offset = name == "[]" ? safe_offset_of(*args[1]) : nullptr) {
    result = make_call("safe_offset", bind_all({args[0], offset}, clause), span);
  } else {
    result = make_operation(name, bind_all(args, clause), span);
  }
  return negated ? make_not(result, span) : result;
}

ExprPtr ExprBinder::bind_form(const ast::Quantified& list, const ast::Expr& expr,
                              const Clause& clause) {
  const Comparand operand = bind_comparand(*list.operand, clause);
  ExprPtr result;
  if (list.comparison == "=" && !list.all && !operand.is_row()) {
    std::vector<ExprPtr> args = bind_all(list.items, clause);
    args.insert(args.begin(), operand.fields[0]);
    result = make_call("in", std::move(args), expr.span);
  } else {
    std::vector<ExprPtr> tests;
    tests.reserve(list.items.size());
    for (const ast::Expr* item : list.items) {
      tests.push_back(compare(list.comparison, operand, bind_comparand(*item, clause), expr.span));
    }
    result = list.all ? make_and(tests, expr.span) : make_or(tests, expr.span);
  }
  return list.negated ? make_not(result, expr.span) : result;
}

ExprPtr ExprBinder::bind_form(const ast::Constructor& list, const ast::Expr& expr,
                              const Clause& clause) {
  if (list.kind == ast::Constructor::Kind::Row) {
    if (list.items.empty()) throw DiagnosticError(expr.span, "a ROW needs at least one field");
    return bind_row(list.items, clause).value(expr.span);
  }
  // The grammar keeps the other kinds to GROUP BY.
  return make_call(list.kind == ast::Constructor::Kind::Array ? "array" : "map",
                   bind_all(list.items, clause), expr.span);
}

ExprPtr ExprBinder::bind_form(const ast::Cast& cast, const ast::Expr& expr, const Clause& clause) {
  ExprPtr arg = bind(*cast.arg, clause);
  return make_cast(std::move(arg), bind_type(context_, *cast.type), expr.span, cast.safe);
}

ExprPtr ExprBinder::bind_form(const ast::TimeDifference& form, const ast::Expr& expr,
                              const Clause& clause) {
  const Span& span = expr.span;
  const auto* minus = std::get_if<ast::Operation>(&form.difference->node);
  if (!minus || minus->name != "-" || minus->args.size() != 2) {
    throw DiagnosticError(form.type->span,
                          "a time unit can follow only a difference, as in (a - b) DAYS",
                          "write AS before it if it is an alias");
  }
  const DataType type = bind_type(context_, *form.type);
  if (type.id == TypeId::ShortInterval)
    return make_cast(bind(*form.difference, clause), type, span);
  // Months differ in length, so they are counted on the calendar.
  const std::vector<ExprPtr> times = bind_all(minus->args, clause);
  const ExprPtr months =
      make_call("timestampdiff",
                {make_constant({TypeId::Varchar}, std::string("month")), times[1], times[0]}, span);
  return make_call("*", {make_constant(type, int64_t{1}), months}, span);
}

ExprPtr ExprBinder::bind_form(const ast::Case& choice, const ast::Expr& expr,
                              const Clause& clause) {
  const Comparand operand = choice.operand ? bind_comparand(*choice.operand, clause) : Comparand();
  std::vector<ExprPtr> args;
  for (const ast::Case::Branch& branch : choice.branches) {
    if (!choice.operand && branch.when.size() > 1) {
      throw DiagnosticError(branch.when[1]->span, "WHEN takes a list only after CASE and a value",
                            "join conditions with OR");
    }
    std::vector<ExprPtr> tests;
    tests.reserve(branch.when.size());
    for (const ast::Expr* when : branch.when) {
      tests.push_back(choice.operand
                          ? compare("=", operand, bind_comparand(*when, clause), when->span)
                          : as_boolean(bind(*when, clause), "WHEN", when->span));
    }
    args.push_back(tests.size() == 1 ? tests[0] : make_or(tests, branch.when[0]->span));
    args.push_back(bind(*branch.then, clause));
  }
  args.push_back(choice.otherwise ? bind(*choice.otherwise, clause)
                                  : make_constant({TypeId::Null}, {}));
  return make_case(std::move(args), expr.span);
}

ExprPtr bind_constant(const Context& context, const ast::Expr& expr, std::string_view clause) {
  Context alone = context;
  alone.outer = nullptr;
  const Scope no_names;
  const Schema no_columns;
  return ExprBinder(alone, no_names, no_columns).bind(expr, {clause});
}

size_t intern(std::vector<ExprPtr>& exprs, const ExprPtr& expr) {
  const auto same = [&](const ExprPtr& other) { return same_expr(*other, *expr); };
  const size_t position = std::ranges::find_if(exprs, same) - exprs.begin();
  if (position == exprs.size()) exprs.push_back(expr);
  return position;
}

const ast::Literal* literal_of(const ast::Expr& expr, ast::Literal::Kind kind) {
  const auto* literal = std::get_if<ast::Literal>(&expr.node);
  return literal && literal->kind == kind ? literal : nullptr;
}

ast::Exprs items_of(const ast::Expr& expr) {
  const ast::Constructor* row = row_constructor(expr);
  return row ? row->items : ast::Exprs{&expr};
}

SortKey sort_key(const ast::OrderItem& item, size_t column) {
  return {column, item.descending, item.nulls_first.value_or(!item.descending)};
}

}  // namespace frun::binder
