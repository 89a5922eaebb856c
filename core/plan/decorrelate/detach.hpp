#pragma once

#include <map>
#include <vector>

#include "core/plan/decorrelate/chain.hpp"

namespace frun::decorrelation {

/// The rows of a chain for all outer rows at once. Those for one outer row are the rows whose keys
/// satisfy `conditions`, and they all have the same keys. So an operation on them, such as an
/// aggregate, is that operation on `rows` for each value of the keys.
struct Detached {
  /// The keys, then the chain's outputs. It does not depend on the outer row.
  NodePtr rows;
  size_t keys = 0;
  /// Over the outer row's columns, then the keys.
  std::vector<ExprPtr> conditions;
};

/// Detaches chains from the outer row.
///
/// In general, the keys are the outer columns that the chain reads, and it is run on their
/// different values: the domain. But where it only compares them with its own columns for equality,
/// those are the keys, and there is no join with the domain. That also computes rows that no outer
/// row asks for, so it is done only if nothing can fail on them.
class Detacher {
 public:
  /// `outer` is the OuterRowNode that chains start from, and `rows` are those that it stands for.
  Detacher(NodePtr outer, NodePtr rows) : outer_(std::move(outer)), rows_(std::move(rows)) {}

  /// The results have the same keys and conditions. `can_fail` is whether what reads them can.
  std::vector<Detached> detach(const std::vector<Chain>& chains, bool can_fail);

  /// The rows that the chain has for any outer row, some perhaps fewer times.
  NodePtr all_rows(const Chain& chain);

 private:
  Detached over_domain(const Chain& chain, const std::vector<size_t>& columns);

  NodePtr outer_;
  NodePtr rows_;
  std::map<std::vector<size_t>, NodePtr> domains_;
};

}  // namespace frun::decorrelation
