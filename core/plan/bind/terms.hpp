#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "core/plan/node.hpp"
#include "core/sql/ast.hpp"

// A term is a part of an expression that takes an operator of its own to compute, such as a
// subquery. While a query is bound, term number i reads as column i after those of the input.
// `Rows` (rows.hpp) then adds the operators, and gives expressions that hold no term.

namespace frun::binder {

/// A query within an expression, or after LATERAL.
struct Subplan {
  NodePtr node;
  /// The `query` of its OuterRowNodes, whose columns number the `references`.
  size_t query = 0;
  /// What it reads of the enclosing query. Null for what it turned out not to need.
  ast::Exprs references;
  /// Owns the references that `table.*` stands for.
  std::vector<std::shared_ptr<const ast::Expr>> expanded;
  /// Its tokens, which tell it from the other subqueries of its query.
  std::string spelling;
  /// The tables and views that it names, those of WITH included.
  std::vector<NodePtr> sources;
};

/// Value number `index` of the enclosing query; see correlation.hpp.
struct OuterTerm {
  size_t index = 0;

  bool operator==(const OuterTerm&) const = default;
};

/// The operands are the arguments, then the filter if there is one.
struct AggregateTerm {
  AggregateFunction function;
  bool distinct = false;
  bool filtered = false;

  bool operator==(const AggregateTerm& other) const {
    return function.name == other.function.name && distinct == other.distinct &&
           filtered == other.filtered;
  }
};

/// GROUPING of the operands, or GROUP_ID if there are none.
struct GroupingTerm {
  bool operator==(const GroupingTerm&) const = default;
};

/// The columns of both members number the operands.
struct WindowTerm {
  WindowOrder window;
  WindowCall call;

  bool operator==(const WindowTerm&) const = default;
};

/// The operands are the plan's references, then for Any what is compared with its columns.
struct SubqueryTerm {
  enum class Kind : uint8_t { Value, Exists, Any };

  Kind kind = Kind::Value;
  std::shared_ptr<const Subplan> plan;
  /// As `compare_fields` takes it.
  std::string comparison;

  bool operator==(const SubqueryTerm& other) const {
    return kind == other.kind && comparison == other.comparison &&
           plan->spelling == other.plan->spelling;
  }
};

struct Term {
  using Form = std::variant<OuterTerm, AggregateTerm, GroupingTerm, WindowTerm, SubqueryTerm>;

  Form form;
  /// Over the input and earlier terms.
  std::vector<ExprPtr> operands;
  DataType type;
  Span span;

  template <class... Forms>
  bool is() const {
    return (std::holds_alternative<Forms>(form) || ...);
  }
};

/// The terms that the expressions over one input read.
class Terms {
 public:
  /// What some expressions read, themselves or through the operands of their terms.
  struct Reach {
    /// Of the input, in ascending order.
    std::vector<size_t> columns;
    /// As columns, in ascending order, so each after those that it reads.
    std::vector<size_t> terms;
  };

  explicit Terms(size_t input_width) : input_width_(input_width) {}

  /// Reads `term`, or an equal one that was added before. It is taken to be nullable.
  ExprPtr add(Term term);

  bool empty() const { return terms_.empty(); }
  /// Null for a column of the input.
  const Term* find(size_t column) const;
  /// Null unless `expr` is nothing but a term.
  const Term* find(const Expr& expr) const;
  /// The columns of the aggregates and GROUPINGs, which have a value for each group.
  std::vector<size_t> group_values() const;

  Reach reach(const std::vector<ExprPtr>& exprs) const;
  bool has_any(const ExprPtr& expr) const { return !empty() && !reach({expr}).terms.empty(); }
  template <class... Forms>
  bool has(const ExprPtr& expr) const {
    if (empty()) return false;
    for (const size_t column : reach({expr}).terms) {
      if (find(column)->is<Forms...>()) return true;
    }
    return false;
  }
  bool has_aggregate(const ExprPtr& expr) const { return has<AggregateTerm, GroupingTerm>(expr); }

 private:
  size_t input_width_;
  std::vector<Term> terms_;
};

}  // namespace frun::binder
