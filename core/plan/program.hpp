#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/plan/node.hpp"

struct frun_function;

namespace frun {

namespace binder {
class Definitions;
}

struct Table {
  std::string name;
  Schema schema;
  /// For each column: its DEFAULT, or NULL.
  std::vector<Value> defaults;
  /// Empty, or for each column: its DEFAULT if that reads CONNECTOR_METADATA(), which is column 0
  /// there, and else null. `defaults` has its value where there is no metadata.
  std::vector<ExprPtr> metadata_defaults;
  /// Empty for a keyless table.
  std::vector<size_t> primary_key;
  std::vector<Lateness> lateness;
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
  /// The property 'emit_final': a column, and where it is named.
  std::optional<size_t> final_column;
  Span final_span;
  bool local = false;
  /// ERROR_VIEW.
  bool built_in = false;
  bool materialized = false;
  /// The JSON text of the property 'connectors', where it is given.
  SourceText::Ptr connectors;
  /// The whole statement.
  Span span;

  /// Whether it counts among the program's results though nothing names it.
  bool is_listed() const { return !local && !built_in; }
};

/// A statement on which results depend.
struct Definition {
  enum class Kind : uint8_t { Table, View, Type, Function, Lateness, Declaration };

  Kind kind = Kind::Table;
  /// What it creates, or the view that it is about.
  std::string name;
  Span span;
  /// From the first of its properties to the last, if it has any.
  Span properties;
  /// Those of them on which results depend, in a fixed order.
  std::string settings;
};

/// A SQL program with names resolved and types checked, not yet optimized. A view that reads
/// another shares that view's `root`.
struct Program {
  std::vector<Table> tables;
  std::vector<View> views;
  /// The table that the engine fills for ERROR_VIEW, in a program that can have use for it.
  std::optional<size_t> error_table;
  std::vector<Definition> definitions;
  /// What PARAM('NAME') reads.
  std::map<std::string, std::string, std::less<>> parameters;
  std::map<std::string, const frun_function*, std::less<>> native_functions;
  /// Its types and functions, for ad-hoc queries.
  std::shared_ptr<const binder::Definitions> user_definitions;
};

}  // namespace frun
