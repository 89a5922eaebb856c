#include "core/plan/bind/select_list.hpp"

#include <fmt/core.h>

#include <map>

#include "core/data/text.hpp"
#include "core/plan/bind/correlation.hpp"
#include "core/plan/bind/query.hpp"

namespace frun::binder {
namespace {

/// What `*`, `table.*` or `row.*` stands for.
class StarColumns {
 public:
  StarColumns(ExprBinder& binder, const ast::Expr& expr, const Clause& clause)
      : star_(std::get<ast::Star>(expr.node)), span_(expr.span) {
    const ast::Expr* qualifier = star_.qualifier;
    const auto* table = qualifier ? std::get_if<ast::Name>(&qualifier->node) : nullptr;
    const bool is_own = !qualifier || (table && binder.scope().has_table(*table));
    Correlation* outer = binder.context().outer;
    if (!is_own && (!table || binder.knows(*qualifier, clause))) {
      row_ = binder.bind(*qualifier, clause);
      add_columns(Scope(nullptr, field_names()), nullptr);
      return;
    }
    if (!is_own && outer) outer_columns_ = outer->expand(*qualifier);
    ast::Names names;
    names.reserve(outer_columns_.size());
    for (const ast::Expr* column : outer_columns_) {
      names.push_back(std::get<ast::Member>(column->node).field);
    }
    if (names.empty()) {
      add_columns(binder.scope(), table);
    } else {
      add_columns(Scope(table, names), table);
    }
  }

  const std::vector<SelectColumn>& columns() const { return columns_; }
  /// What the columns with a `field` are fields of.
  const ExprPtr& row() const { return row_; }

 private:
  ast::Names field_names() const {
    if (row_->type.id != TypeId::Row) {
      throw DiagnosticError(span_, fmt::format("\".*\" needs a table or a ROW, but this is {}",
                                               row_->type.to_string()));
    }
    ast::Names names;
    for (const Field& field : row_->type.fields()) {
      names.push_back({field.name, field.quoted, span_});
    }
    return names;
  }

  /// By the index of each column that EXCLUDE or REPLACE names: null, or what replaces it.
  std::map<size_t, const ast::Expr*> overrides(const Scope& scope, const ast::Name* table) const {
    std::map<size_t, const ast::Expr*> result;
    const auto add = [&](const ast::Name* owner, const ast::Name& name, const ast::Expr* expr) {
      if (table && owner->text != table->text) {
        throw DiagnosticError(owner->span, fmt::format("this \"*\" is of \"{}\"", table->text));
      }
      const auto [entry, added] = result.emplace(scope.get(owner, name).index, expr);
      if (added || !expr) return;
      throw DiagnosticError(name.span, fmt::format("column \"{}\" is {} already", name.text,
                                                   entry->second ? "replaced" : "excluded"));
    };
    for (const auto& [owner, name] : star_.excluded) add(owner ? owner : table, name, nullptr);
    for (const ast::Item& item : star_.replaced) {
      if (!item.alias) {
        throw DiagnosticError(item.expr->span, "REPLACE needs AS and the name of a column");
      }
      add(table, *item.alias, item.expr);
    }
    return result;
  }

  void add_columns(const Scope& scope, const ast::Name* table) {
    const std::vector<Scope::Column> columns = scope.expand(table);
    if (columns.empty()) throw DiagnosticError(span_, "\"*\" needs a FROM clause");
    const auto changed = overrides(scope, table);
    for (const Scope::Column& column : columns) {
      const ast::Name name{column.name.text, column.name.quoted, span_};
      if (const auto change = changed.find(column.index); change != changed.end()) {
        if (change->second) columns_.push_back({name, change->second});
      } else if (row_) {
        columns_.push_back({name, star_.qualifier, column.index});
      } else if (!outer_columns_.empty()) {
        columns_.push_back({name, outer_columns_[column.index]});
      } else {
        columns_.push_back({.name = name, .column = column});
      }
    }
  }

  const ast::Star& star_;
  const Span& span_;
  ExprPtr row_;
  /// For a table of an enclosing query.
  ast::Exprs outer_columns_;
  std::vector<SelectColumn> columns_;
};

ast::Name name_of_item(const ast::Item& item, size_t position) {
  if (item.alias) return *item.alias;
  if (const auto* name = std::get_if<ast::Name>(&item.expr->node)) return *name;
  if (const auto* member = std::get_if<ast::Member>(&item.expr->node)) return member->field;
  return unnamed_column(position, item.expr->span);
}

}  // namespace

ExprPtr SelectColumn::bind(ExprBinder& binder, const Clause& clause) const {
  if (column) return binder.bind_column(*column, name.span);
  const ExprPtr value = binder.bind(*expr, clause);
  return field ? make_field_at(value, *field, name.span) : value;
}

std::vector<SelectColumn> expand_select_list(ExprBinder& binder, const ast::Items& items,
                                             const Clause& clause) {
  std::vector<SelectColumn> columns;
  TakenNames taken;
  for (const ast::Item& item : items) {
    if (std::holds_alternative<ast::Star>(item.expr->node)) {
      const StarColumns star(binder, *item.expr, clause);
      for (SelectColumn column : star.columns()) {
        column.name.text = taken.take_free(column.name.text);
        columns.push_back(std::move(column));
      }
    } else {
      columns.push_back({name_of_item(item, columns.size()), item.expr});
      taken.take(columns.back().name.text);
    }
    Limits::check_width(columns.size(), item.expr->span);
  }
  if (columns.empty()) throw DiagnosticError(items.front().expr->span, "EXCLUDE leaves no column");
  return columns;
}

std::vector<ExprPtr> bind_star(ExprBinder& binder, const ast::Expr& star, const Clause& clause) {
  const StarColumns expanded(binder, star, clause);
  std::vector<ExprPtr> values;
  values.reserve(expanded.columns().size());
  for (const SelectColumn& column : expanded.columns()) {
    values.push_back(column.field ? make_field_at(expanded.row(), *column.field, star.span)
                                  : column.bind(binder, clause));
  }
  return values;
}

std::optional<size_t> column_at_ordinal(const ast::Expr& expr, size_t columns) {
  const auto* literal = std::get_if<ast::Literal>(&expr.node);
  if (!literal || literal->kind != ast::Literal::Kind::Number ||
      literal->text.find_first_of(".eE") != std::string::npos) {
    return std::nullopt;
  }
  const int64_t ordinal = parse_integer(literal->text).value_or(0);
  if (ordinal < 1 || static_cast<size_t>(ordinal) > columns) {
    throw DiagnosticError(expr.span, fmt::format("the select list has no column {}", literal->text),
                          fmt::format("its columns count from 1 to {}", columns));
  }
  return ordinal - 1;
}

}  // namespace frun::binder
