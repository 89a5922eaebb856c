#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "core/plan/node.hpp"

// Guesses at sizes, from the tables' expected rows alone. They only choose between equivalent
// plans.

namespace frun {

struct Estimate {
  double rows = 0;
  /// For each column: the rows of the table that it comes from, which bound its different values.
  std::vector<double> origins;
};

/// The share of rows that `condition` holds for.
double selectivity(const Expr& condition);

/// The keys of a join. It is taken to follow a foreign key into the smaller of the tables that they
/// come from, so that a pair of rows matches once in as many times as that has rows.
class KeyOrigins {
 public:
  void add(double left, double right);
  /// How many values the keys have together; 1 if there are no keys.
  double values() const;

 private:
  double left_ = 1;
  double right_ = 1;
};

/// Estimates each node once.
class Estimates {
 public:
  /// None if the node reads a table of unknown size.
  const std::optional<Estimate>& of(const NodePtr& node);

 private:
  std::unordered_map<const Node*, std::optional<Estimate>> known_;
  /// Keeps the addresses in `known_` from being used again.
  std::vector<NodePtr> nodes_;
};

}  // namespace frun
