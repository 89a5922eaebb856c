#pragma once

#include "core/plan/graph.hpp"

// The optimizer's passes, each in the file of its name. A pass returns roots that put out the
// same columns and rows as the given ones, and fail on no more rows.
//
// A node that is read more than once stays one node: nothing is pushed into it or merged with it.

namespace frun {

/// Merges adjacent projections, unless that computes something twice or makes a huge expression,
/// and drops those that change nothing.
Roots merge_projections(const Roots& roots);

/// Stops a join from padding rows that a condition above it would drop for their NULLs.
Roots simplify_outer_joins(const Roots& roots);

/// Moves each conjunct as near the tables as it can go, and orders inner joins by the conjuncts
/// that connect them. One that can fail never goes below a join or a conjunct that guards it.
/// A bound on a rank turns its window into a top-N. Joins must have no keys yet.
Roots push_filters(const Roots& roots);

/// Makes NOW() a column. A comparison with it becomes a node that emits only the rows whose answer
/// changes; any other use joins with the clock. Joins must have no keys yet.
Roots read_clock(const Roots& roots);

/// Aggregates slices of time, and then hopping windows and sessions from their slices.
Roots slice_windows(const Roots& roots);

/// Gives a join that bounds the distance between two timestamps a key: their bucket of time.
Roots bucket_interval_joins(const Roots& roots);

/// Turns equalities between a join's inputs into its keys.
Roots extract_join_keys(const Roots& roots);

/// Drops DISTINCT, of rows or in calls, where there are no duplicates or they make no difference,
/// and GROUP BY where each group has one row.
Roots drop_needless_distinct(const Roots& roots);

/// Makes equal sub-plans one node.
Roots share_subplans(const Roots& roots);

/// Gives each node only the columns that it reads, by a projection where its input has more.
/// Drops a window or a left join that only adds unread columns.
Roots prune_columns(const Roots& roots);
/// The same, but leaves the nodes outside `part` as they are.
Roots prune_columns_within(const Roots& roots, const NodeTest& part);

/// Computes equal aggregate calls, and equal expressions of a projection, once.
Roots merge_duplicates(const Roots& roots);

/// Replaces DISTINCT calls with plain ones over a first level of grouping.
Roots expand_distinct_calls(const Roots& roots);

/// Lets scans and joins put out the columns that a projection would select from them.
Roots fold_selections(const Roots& roots);

/// Puts each recursion's loop in terms of linear nodes and aggregates, and gives each of its nodes
/// a last column: the iteration from which a row counts.
Roots iterate_recursions(const Roots& roots);

/// Lets joins that would each store the same rows by the same keys read one index, which has the
/// columns that any of them needs.
/// Only `eligible` joins do.
Roots share_join_inputs(const Roots& roots, const NodeTest& eligible);

}  // namespace frun
