#include "core/plan/bind/expressions.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/literals.hpp"
#include "core/plan/bind/refusals.hpp"
#include "core/plan/bind/types.hpp"
#include "core/plan/build.hpp"
#include "core/sql/characters.hpp"

namespace frun::binder {
namespace {

/// A function that takes a time unit as a bare word.
struct UnitArgument {
  std::string_view function;
  size_t position;
};

constexpr UnitArgument kUnitArguments[] = {
    {"timestampadd", 0}, {"timestampdiff", 0}, {"dateadd", 0},
    {"datediff", 0},     {"date_part", 0},     {"datepart", 0},
    {"date_trunc", 1},   {"time_trunc", 1},    {"timestamp_trunc", 1}};

const ast::Literal* literal_of(const ast::Expr& expr, ast::Literal::Kind kind) {
  const auto* literal = std::get_if<ast::Literal>(&expr.node);
  return literal && literal->kind == kind ? literal : nullptr;
}

/// PostgreSQL's order of arguments would otherwise read as a malformed date.
void check_unit_is_last(const ast::Call& call) {
  const auto* first =
      call.args.empty() ? nullptr : literal_of(*call.args[0], ast::Literal::Kind::String);
  if (first && !first->text.empty() && absl::ascii_isalpha(first->text.front())) {
    throw DiagnosticError(call.args[0]->span, "DATE_TRUNC takes the unit last",
                          "write it like DATE_TRUNC(t, MONTH)");
  }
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
  return make_call(name, std::move(args), span);
}

}  // namespace

ExprPtr Aliases::find(const ast::Name& name) const {
  const auto found = exprs_.find(name.text);
  if (found == exprs_.end()) return nullptr;
  for (const ExprPtr& expr : found->second) {
    if (!expr) abandon();
    if (same_expr(*expr, *found->second.front())) continue;
    throw DiagnosticError(name.span,
                          fmt::format("\"{}\" names two columns of the select list", name.text));
  }
  return found->second.front();
}

std::vector<std::string> Aliases::names() const {
  std::vector<std::string> names;
  names.reserve(exprs_.size());
  for (const auto& entry : exprs_) names.push_back(entry.first);
  std::ranges::sort(names);
  return names;
}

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

ExprPtr ExprBinder::bind_column(const Scope::Column& column, const Span& span) {
  return column_of(input_, column.index, span);
}

ExprPtr ExprBinder::bind_aggregate(const ast::Call& /*call*/, const Span& span,
                                   const Clause& clause) {
  throw DiagnosticError(span, fmt::format("an aggregate cannot be used in {}", clause.name),
                        clause.name == "WHERE" ? "filter groups with HAVING" : "");
}

ExprPtr ExprBinder::bind_node(const ast::Expr& expr, const Clause& clause) {
  return std::visit(
      [&](const auto& form) -> ExprPtr {
        if constexpr (requires { refuse_form(form, expr.span); }) {
          refuse_form(form, expr.span);
        } else {
          return bind_form(form, expr.span, clause);
        }
      },
      expr.node);
}

ExprPtr ExprBinder::bind_form(const ast::Literal& literal, const Span& span,
                              const Clause& /*clause*/) {
  return bind_literal(literal, span);
}

ExprPtr ExprBinder::bind_form(const ast::TypedLiteral& literal, const Span& span,
                              const Clause& clause) {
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

ExprPtr ExprBinder::bind_form(const ast::Name& name, const Span& span, const Clause& clause) {
  const Scope::Column* column = clause.aliases_first ? nullptr : scope_.find(nullptr, name);
  if (!column && clause.aliases) {
    if (ExprPtr aliased = clause.aliases->find(name)) return aliased;
  }
  if (!column) column = scope_.find(nullptr, name);
  if (!column) {
    if (name.text == "pi") return make_call("pi", {}, span);
    refuse_clock(name);
    column = &scope_.get(nullptr, name,
                         clause.aliases ? clause.aliases->names() : std::vector<std::string>());
  }
  return bind_column(*column, span);
}

ExprPtr ExprBinder::bind_form(const ast::Member& member, const Span& span,
                              const Clause& /*clause*/) {
  return bind_column(scope_.get(&qualifier_name(*member.object), member.field), span);
}

ExprPtr ExprBinder::bind_form(const ast::Operation& operation, const Span& span,
                              const Clause& clause) {
  check_supported(operation, span);
  if (operation.name == "-" && operation.args.size() == 1) {
    // The sign belongs to the number, or the smallest INTEGER would be a BIGINT.
    const auto* number = literal_of(*operation.args[0], ast::Literal::Kind::Number);
    if (number) return bind_number("-" + number->text, span);
  }
  ExprPtr result = make_operation(operation.name, bind_all(operation.args, clause), span);
  return operation.negated ? make_call("not", {result}, span) : result;
}

ExprPtr ExprBinder::bind_form(const ast::Call& call, const Span& span, const Clause& clause) {
  const std::string name = function_name(call);
  if (context_.refused.contains(call.name.text)) abandon();
  check_supported(call, span);
  if (is_aggregate(name)) return bind_aggregate(call, span, clause);
  if (call.distinct || call.filter) {
    throw DiagnosticError(
        call.name.span,
        fmt::format("{} needs an aggregate function, but there is none named \"{}\"",
                    call.distinct ? "DISTINCT" : "FILTER", name));
  }
  if (name == "param") return bind_parameter(call, span);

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

ExprPtr ExprBinder::bind_form(const ast::Cast& cast, const Span& span, const Clause& clause) {
  ExprPtr arg = bind(*cast.arg, clause);
  return make_cast(std::move(arg), bind_type(context_, *cast.type), span, cast.safe);
}

ExprPtr ExprBinder::bind_form(const ast::TimeDifference& form, const Span& span,
                              const Clause& clause) {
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

ExprPtr ExprBinder::bind_form(const ast::Case& choice, const Span& span, const Clause& clause) {
  const ExprPtr operand = choice.operand ? bind(*choice.operand, clause) : nullptr;
  std::vector<ExprPtr> args = bind_all(choice.branches, clause);
  for (size_t i = 0; i < args.size(); i += 2) {
    const Span& when = choice.branches[i]->span;
    args[i] =
        operand ? make_call("=", {operand, args[i]}, when) : as_boolean(args[i], "WHEN", when);
  }
  args.push_back(choice.otherwise ? bind(*choice.otherwise, clause)
                                  : make_constant({TypeId::Null}, {}));
  return make_case(std::move(args), span);
}

ExprPtr bind_constant(const Context& context, const ast::Expr& expr, std::string_view clause) {
  const Scope no_names;
  const Schema no_columns;
  return ExprBinder(context, no_names, no_columns).bind(expr, {clause});
}

std::string function_name(const ast::Call& call) { return absl::AsciiStrToLower(call.name.text); }

}  // namespace frun::binder
