#pragma once

#include "core/plan/bind/catalog.hpp"

namespace frun::binder {

struct BoundQuery {
  Relation relation;
  /// As in View. Only a view has a use for its order.
  NodePtr ordered_root;
  std::vector<SortKey> order_by;
};

BoundQuery bind_query(const Context& context, const ast::Query& query);

/// `node` with the column types of `target`.
NodePtr cast_columns(const NodePtr& node, const Schema& target, const Span& span);

/// What Feldera calls a column that has no name.
ast::Name unnamed_column(size_t position, const Span& span);

}  // namespace frun::binder
