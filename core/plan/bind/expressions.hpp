#pragma once

#include <string_view>
#include <unordered_map>

#include "core/plan/bind/catalog.hpp"
#include "core/plan/bind/scope.hpp"

namespace frun::binder {

/// The names that a select list has given so far, and what they stand for.
class Aliases {
 public:
  /// `expr` is null for a faulty item.
  void add(const std::string& name, ExprPtr expr) { exprs_[name].push_back(std::move(expr)); }
  /// Null if there is no such alias; throws if it stands for two different things.
  ExprPtr find(const ast::Name& name) const;
  std::vector<std::string> names() const;

 private:
  std::unordered_map<std::string, std::vector<ExprPtr>> exprs_;
};

/// Where an expression stands, which decides what a bare name in it means.
struct Clause {
  /// For messages, such as "WHERE".
  std::string_view name;
  const Aliases* aliases = nullptr;
  /// An alias hides a column of the same name, instead of the other way round.
  bool aliases_first = false;
};

/// Binds expressions over the rows of one input. Refuses aggregates; see aggregation.hpp.
class ExprBinder {
 public:
  /// Keeps references to all three.
  ExprBinder(const Context& context, const Scope& scope, const Schema& input)
      : context_(context), scope_(scope), input_(input) {}
  virtual ~ExprBinder() = default;

  ExprPtr bind(const ast::Expr& expr, const Clause& clause);
  /// Throws unless it is BOOLEAN.
  ExprPtr bind_condition(const ast::Expr& expr, const Clause& clause);
  std::vector<ExprPtr> bind_conjuncts(const ast::Expr& expr, const Clause& clause);
  virtual ExprPtr bind_column(const Scope::Column& column, const Span& span);

  const Scope& scope() const { return scope_; }

 protected:
  virtual ExprPtr bind_node(const ast::Expr& expr, const Clause& clause);
  virtual ExprPtr bind_aggregate(const ast::Call& call, const Span& span, const Clause& clause);

  std::vector<ExprPtr> bind_all(const ast::Exprs& exprs, const Clause& clause);
  const Schema& input() const { return input_; }

 private:
  ExprPtr bind_form(const ast::Literal& literal, const Span& span, const Clause& clause);
  ExprPtr bind_form(const ast::TypedLiteral& literal, const Span& span, const Clause& clause);
  ExprPtr bind_form(const ast::Name& name, const Span& span, const Clause& clause);
  ExprPtr bind_form(const ast::Member& member, const Span& span, const Clause& clause);
  ExprPtr bind_form(const ast::Operation& operation, const Span& span, const Clause& clause);
  ExprPtr bind_form(const ast::Call& call, const Span& span, const Clause& clause);
  ExprPtr bind_form(const ast::Cast& cast, const Span& span, const Clause& clause);
  ExprPtr bind_form(const ast::TimeDifference& form, const Span& span, const Clause& clause);
  ExprPtr bind_form(const ast::Case& choice, const Span& span, const Clause& clause);

  ExprPtr bind_interval(const ast::TypedLiteral& literal, const Span& span, const Clause& clause);
  ExprPtr bind_parameter(const ast::Call& call, const Span& span) const;

  const Context& context_;
  const Scope& scope_;
  const Schema& input_;
};

/// Binds an expression that can name no column.
ExprPtr bind_constant(const Context& context, const ast::Expr& expr, std::string_view clause);

/// Built-in functions match in any case, even in quotes.
std::string function_name(const ast::Call& call);

}  // namespace frun::binder
