#pragma once

#include <vector>

#include "core/plan/node.hpp"

namespace frun::decorrelation {

/// A correlated sub-plan, as stages that each treat one row at a time. The first reads the whole
/// outer row, and no other node depends on it. So the stages give the right rows for many outer
/// rows at once, if those are put in its place.
///
/// A stage puts out all columns of the one before, then its own. It is a filter, a projection, an
/// unnest, or an inner or left join whose right input is the independent one.
struct Chain {
  /// The last stage, or the OuterRowNode if there is none.
  NodePtr tip;
  /// The columns of `tip` that the sub-plan puts out.
  std::vector<size_t> outputs;

  /// From first to last.
  std::vector<const Node*> stages() const;
};

/// The conjuncts of a stage, or the columns that it computes.
std::vector<ExprPtr> stage_exprs(const Node& stage);

/// The kind of a stage that is a join.
std::optional<JoinKind> stage_join_kind(const Node& stage);

/// Builds a chain's stages again, over other rows.
struct Replay {
  NodePtr rows;
  /// For each of the chain's columns so far: the column of `rows` that holds it.
  std::vector<size_t> positions;

  /// An expression over the chain's columns, as it reads in `rows`.
  ExprPtr translate(const ExprPtr& expr) const;
  /// Makes `next` the rows. After their columns, it has the next `count` of the chain.
  void advance(NodePtr next, size_t count);
  void add(const Node& stage);
  /// Adds every stage, and returns the result as a chain.
  Chain add_all(const Chain& chain);
};

// These extend a chain. Their expressions and columns read its outputs.

Chain filter_chain(Chain chain, const std::vector<ExprPtr>& conjuncts);
Chain project_chain(Chain chain, const std::vector<ExprPtr>& exprs,
                    const std::vector<std::string>& names = {});
Chain unnest_chain(Chain chain, UnnestNode unnest);

/// The rows of `independent` that satisfy `conjuncts`, which read the outer row and then those
/// rows.
Chain join_outer_row(const NodePtr& outer, JoinKind kind, NodePtr independent,
                     std::vector<ExprPtr> conjuncts);

/// `conjuncts` read the outputs of `left`, then those of `right`, as the result puts them out.
Chain inner_join_chains(const Chain& left, const Chain& right,
                        const std::vector<ExprPtr>& conjuncts);

/// The same as a left join, if `right` has few enough stages to tell row by row whether it has a
/// match. One that is a single inner join always has.
std::optional<Chain> left_join_chains(const Chain& left, const Chain& right,
                                      const std::vector<ExprPtr>& conjuncts);

}  // namespace frun::decorrelation
