#pragma once

#include <map>

#include "core/plan/bind/query.hpp"

namespace frun::binder {

/// One table of WITH RECURSIVE, which may or may not read itself.
Relation bind_recursive_table(const Context& context, const ast::CommonTable& table);

/// The views of DECLARE RECURSIVE VIEW. While statements are bound, each is read through a
/// placeholder; `resolve` then ties the loops.
///
/// Views that read each other start out empty, and are recomputed together, without duplicates,
/// until none changes. Each such group is finished before the views that only read it.
class RecursiveViews {
 public:
  /// Returns the placeholder.
  Relation declare(const Context& context, const ast::Name& name, const ast::Fields& columns);
  bool awaits(const std::string& name) const;
  /// Checks the query against the declaration, and returns the placeholder in the query's order.
  BoundQuery define(const ast::Name& name, BoundQuery bound);

  /// Replaces the placeholders in every view. Throws if one was never defined.
  void resolve(std::vector<View>& views) const;

 private:
  struct Declared {
    ast::Name name;
    Relation placeholder;
    NodePtr body;
  };
  using Replacements = std::map<size_t, NodePtr>;

  /// The groups of views that read each other, each after those that it reads.
  std::vector<std::vector<size_t>> groups() const;
  void tie(const std::vector<size_t>& group, Replacements& finished) const;

  /// By the recursion id of their placeholders.
  std::map<size_t, Declared> declared_;
  std::map<std::string, size_t> undefined_;
};

}  // namespace frun::binder
