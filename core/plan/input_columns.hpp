#pragma once

#include <functional>

#include "core/plan/node.hpp"

// How nodes use their input's columns.

namespace frun {

using ColumnVisitor = std::function<void(size_t& column)>;

// These visit each place where an operation names a column of its input, which `visit` may change.

void for_each_input_column(AggregateCall& call, const ColumnVisitor& visit);
void for_each_input_column(AggregateNode& aggregate, const ColumnVisitor& visit);
void for_each_input_column(WindowNode& window, const ColumnVisitor& visit);
void for_each_input_column(TopNNode& top, const ColumnVisitor& visit);
void for_each_input_column(UnnestNode& unnest, const ColumnVisitor& visit);
void for_each_input_column(TimeNode& time, const ColumnVisitor& visit);

/// For a node whose first columns are those of its inputs: whether dropping rows by their value in
/// `column` has the same effect before the node as after it.
bool can_filter_below(const Node& node, size_t column);

}  // namespace frun
