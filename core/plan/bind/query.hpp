#pragma once

#include "core/plan/bind/catalog.hpp"

namespace frun::binder {

struct BoundQuery {
  Relation relation;
  /// As in View. Only a view, LIMIT and ARRAY have a use for the order.
  NodePtr ordered_root;
  std::vector<SortKey> order_by;
};

BoundQuery bind_query(const Context& context, const ast::Query& query);

/// The types that hold each column of several rows, or of several queries.
class CommonTypes {
 public:
  /// `construct` is for messages, such as "UNION".
  explicit CommonTypes(std::string_view construct) : construct_(construct) {}

  void add(const Schema& columns, const Span& span);
  const Schema& schema() const { return schema_; }

 private:
  std::string_view construct_;
  Schema schema_;
};

/// `node` with the column types of `target`.
NodePtr cast_columns(const NodePtr& node, const Schema& target, const Span& span);

std::vector<std::string> texts_of(const ast::Names& names);

/// What Feldera calls a column that has no name.
ast::Name unnamed_column(size_t position, const Span& span);

}  // namespace frun::binder
