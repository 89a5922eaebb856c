#pragma once

#include <string>
#include <vector>

#include "core/data/column_list.hpp"
#include "core/plan/node.hpp"

// Makes nodes, and derives each one's schema and properties. A column is NOT NULL only if it can
// never be NULL.

namespace frun {

/// The different ones of `columns`, in ascending order.
std::vector<size_t> sorted_set(std::vector<size_t> columns);

/// The elements of `items` at the given positions.
template <class T>
std::vector<T> pick(const std::vector<T>& items, const std::vector<size_t>& positions) {
  std::vector<T> picked;
  picked.reserve(positions.size());
  for (const size_t position : positions) picked.push_back(items[position]);
  return picked;
}

/// Reads column number `column` of a node with the given schema.
ExprPtr column_of(const Schema& schema, size_t column, Span span = {});
std::vector<ExprPtr> columns_of(const Schema& schema, const std::vector<size_t>& columns);

/// Reads each column of a node with the given schema.
std::vector<ExprPtr> columns_of(const Schema& schema);

/// What a join's condition reads: the left columns, then the right, before any are padded.
Schema join_input_schema(const Node& left, const Node& right);

/// Takes the schema and the properties as they are.
NodePtr share_node(Node node);

/// Reads every column of a table with the given schema and properties.
NodePtr make_scan(size_t table, const Schema& schema, NodeProperties properties = {},
                  double expected_rows = 0);
/// Reads only the given ones of the columns that `scan` puts out.
NodePtr narrow_scan(const Node& scan, const std::vector<size_t>& columns);

/// Names and types come from `schema`, and nullability from the rows.
NodePtr make_values(Schema schema, std::vector<WeightedRow> rows);
/// One row of no columns.
NodePtr make_unit_row();

NodePtr make_filter(NodePtr input, std::vector<ExprPtr> conjuncts);

/// Where `names` has no name or an empty one, a plain column keeps its own, and any other
/// expression is named by its text, or by its position if that is long.
NodePtr make_project(NodePtr input, std::vector<ExprPtr> exprs,
                     const std::vector<std::string>& names = {});

/// The given columns of `input`, which is itself the result if they are all of them, in order.
NodePtr select_columns(NodePtr input, const std::vector<size_t>& columns);

/// The columns of `input`, which is itself the result if there are no `exprs`, then `exprs`.
/// `names` are theirs, as for `make_project`.
NodePtr append_columns(NodePtr input, const std::vector<ExprPtr>& exprs,
                       std::vector<std::string> names = {});

/// Puts out every column. Those of a side that can be padded become nullable.
NodePtr make_join(JoinKind kind, NodePtr left, NodePtr right, std::vector<ExprPtr> conjuncts);
NodePtr make_join(JoinNode join, NodePtr left, NodePtr right);
NodePtr make_join_index(NodePtr input, std::vector<size_t> keys);

NodePtr make_repartition(RepartitionNode repartition, NodePtr input);

NodePtr make_aggregate(NodePtr input, std::vector<size_t> keys, std::vector<AggregateCall> calls);
NodePtr make_aggregate(AggregateNode aggregate, NodePtr input);

/// These take their names and types from the first input.
NodePtr make_union(std::vector<NodePtr> inputs);
NodePtr make_set(SetKind kind, std::vector<NodePtr> inputs);
/// The different rows of `input`, as values to compute something for that is then looked up by
/// them. So more rows would do no harm: where `input` depends on an enclosing query, decorrelation
/// takes its rows for all rows of that query together.
NodePtr make_domain(NodePtr input);

NodePtr make_window(WindowNode window, NodePtr input);
/// ORDER BY with LIMIT and OFFSET has no partition columns; DISTINCT ON has a limit of 1.
NodePtr make_top_n(TopNNode top, NodePtr input);
NodePtr make_unnest(UnnestNode unnest, NodePtr input);
NodePtr make_time(TimeNode time, NodePtr input);
NodePtr make_clock();

/// The given columns of the current row of an enclosing query, whose rows have the schema `row`.
/// See decorrelate/dependent_join.hpp.
NodePtr make_outer_row(size_t query, const Schema& row, std::vector<size_t> columns);

NodePtr make_feedback(size_t recursion, Schema schema);
NodePtr make_recursion(RecursionNode recursion, NodePtr body);

}  // namespace frun
