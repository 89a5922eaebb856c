#pragma once

#include <unordered_map>

#include "core/plan/node.hpp"
#include "core/sql/ast.hpp"

namespace frun::binder {

/// Refuses programs so deep or large that walking them could exhaust the stack, time or memory.
/// What is bound can outgrow its text, because aliases and views are used by reference.
class Limits {
 public:
  /// Counts one level of the binder's recursion while it lives.
  class Level {
   public:
    Level(Limits& limits, const Span& span);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --limits_.levels_; }

   private:
    Limits& limits_;
  };

  void check(const ExprPtr& expr, const Span& span);
  void check(const NodePtr& node, const Span& span);
  /// WITH RECURSIVE binds its query several times to find its types, and nesting multiplies that.
  void count_binding(const ast::Query& query);
  /// An id that no other recursion of the program has.
  size_t new_recursion() { return recursions_++; }
  /// An id that no other subquery of the program has.
  size_t new_query() { return queries_++; }
  static void check_width(size_t columns, const Span& span);
  /// For a union that a short text asks for. `what` names its inputs, such as "grouping sets".
  static void check_branches(size_t branches, size_t columns, std::string_view what,
                             const Span& span);
  /// `count` is of the subqueries, windows and outer columns that one query has needed so far.
  static void check_subqueries(size_t count, const Span& span);
  /// `operators` are those of a subquery that depend on the enclosing query's row.
  static void check_correlated(size_t operators, const Span& span);

 private:
  /// Of a tree in which shared parts count each time they are used.
  struct Extent {
    size_t depth = 1;
    size_t size = 1;
  };

  Extent extent_of(const ExprPtr& expr);
  size_t depth_of(const NodePtr& node);

  size_t levels_ = 0;
  size_t recursions_ = 0;
  size_t queries_ = 0;
  std::unordered_map<const ast::Query*, size_t> bindings_;
  std::unordered_map<ExprPtr, Extent> extents_;
  std::unordered_map<NodePtr, size_t> depths_;
};

}  // namespace frun::binder
