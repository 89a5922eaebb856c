#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/sql/ast.hpp"

namespace frun::binder {

/// The names by which expressions reach the columns of one FROM clause.
class Scope {
 public:
  struct Column {
    /// Empty if the column has no table to be qualified with.
    std::string table;
    ast::Name name;
    /// Its number in the node that FROM is bound to.
    size_t index = 0;
    /// USING has merged it into another, so it needs its table's name, and `*` leaves it out.
    bool merged = false;
  };

  Scope() = default;
  /// Columns 0, 1, ... of one table, which may have no name.
  Scope(const ast::Name* table, const ast::Names& columns);

  /// Adds the columns of `right`, numbered from `offset`. Throws if a table's name repeats.
  void append(const Scope& right, size_t offset);
  /// Puts `columns` first, in place of those with the same names.
  void merge(std::vector<Column> columns);

  /// `table` is null for a bare name. Null if there is no such column; throws if there are two.
  const Column* find(const ast::Name* table, const ast::Name& name) const;
  /// Throws if there is no such column.
  const Column& get(const ast::Name* table, const ast::Name& name) const;
  /// Says that there is no such column, and suggests one, or one of the `other_names`.
  [[noreturn]] void refuse_column(const ast::Name* table, const ast::Name& name,
                                  std::span<const std::string> other_names = {}) const;
  bool has_table(const ast::Name& table) const;
  /// What `*` or `table`.* stands for.
  std::vector<Column> expand(const ast::Name* table) const;

 private:
  void add(Column column);
  void require_table(const ast::Name& table) const;

  std::vector<Column> columns_;
  std::unordered_map<std::string, std::vector<size_t>> by_name_;
  ast::Names tables_;
};

/// Keeps the names of columns apart as Feldera does: id, id0, id1.
class TakenNames {
 public:
  void take(const std::string& name) { next_suffix_.emplace(name, 0); }
  /// Takes `wanted`, with a number after it if need be.
  std::string take_free(const std::string& wanted);

 private:
  std::unordered_map<std::string, size_t> next_suffix_;
};

}  // namespace frun::binder
