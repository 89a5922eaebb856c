#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "core/plan/bind/definitions.hpp"
#include "core/plan/bind/limits.hpp"
#include "core/plan/binder.hpp"
#include "core/sql/ast.hpp"

namespace frun::binder {

class Correlation;

/// A bound table or query, with the SQL names of its columns.
struct Relation {
  /// Null if it is faulty.
  NodePtr node;
  ast::Names names;

  /// Takes the names of a column list, if there is one. Throws unless it has one for each column.
  void rename(const ast::Names& columns, const ast::Name& owner);
};

/// The relations that FROM can name: a program's, or those of one WITH over the ones outside it.
class Catalog {
 public:
  explicit Catalog(const Catalog* outer = nullptr) : outer_(outer) {}

  bool defines(const std::string& name) const { return relations_.contains(name); }
  /// Throws if this catalog has the name already.
  Relation& add(const ast::Name& name, Relation relation);
  /// Makes a use of `name` before its definition say so.
  void announce(const std::string& name) { announced_.insert(name); }
  /// Makes a use of `name`, which is not added, fail with `message`.
  void withhold(const std::string& name, std::string message) {
    withheld_.emplace(name, std::move(message));
  }

  /// Throws if it is unknown or faulty.
  const Relation& find(const ast::Name& name) const;

 private:
  const Catalog* outer_;
  std::unordered_map<std::string, Relation> relations_;
  std::set<std::string> announced_;
  std::unordered_map<std::string, std::string> withheld_;
};

/// What binding a query needs besides its text.
struct Context {
  const Catalog& catalog;
  const Parameters& parameters;
  const Definitions& definitions;
  Limits& limits;
  /// The query around this one, if this is a subquery.
  Correlation* outer = nullptr;

  Context with(const Catalog& inner) const {
    return {inner, parameters, definitions, limits, outer};
  }
};

/// Throws at the first name that repeats an earlier one. `place` is such as `table "t"`.
void require_distinct(const ast::Names& columns, std::string_view place, std::string hint = {});

}  // namespace frun::binder
