#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/plan/node.hpp"

namespace frun {

struct Table {
  std::string name;
  Schema schema;
  /// For each column: its DEFAULT, or NULL.
  std::vector<Value> defaults;
  /// Empty for a keyless table.
  std::vector<size_t> primary_key;
  /// The property 'append_only', where it is given.
  std::optional<bool> append_only;
  bool check_deletes = true;
  bool materialized = false;
  /// The JSON text of the property 'connectors', where it is given.
  SourceText::Ptr connectors;
  /// The whole statement.
  Span span;
};

/// CREATE INDEX: a key that outputs may name.
struct ViewIndex {
  std::string name;
  std::vector<size_t> columns;
};

struct View {
  std::string name;
  Schema schema;
  /// Puts out the view's columns.
  NodePtr root;
  /// Puts out the view's columns, then any others that `order_by` needs. Never null.
  NodePtr ordered_root;
  std::vector<SortKey> order_by;
  std::vector<ViewIndex> indexes;
  bool local = false;
  bool materialized = false;
  /// The JSON text of the property 'connectors', where it is given.
  SourceText::Ptr connectors;
  /// The whole statement.
  Span span;
};

/// A SQL program with names resolved and types checked, not yet optimized. A view that reads
/// another shares that view's `root`.
struct Program {
  std::vector<Table> tables;
  std::vector<View> views;
};

}  // namespace frun
