#include "core/plan/bind/select_list.hpp"

#include <fmt/core.h>

#include <map>
#include <unordered_map>

#include "core/data/text.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/bind/refusals.hpp"

namespace frun::binder {
namespace {

class SelectList {
 public:
  explicit SelectList(const Scope& scope) : scope_(scope) {}

  void add(const ast::Item& item) {
    if (const auto* star = std::get_if<ast::Star>(&item.expr->node)) {
      add_star(*star, item.expr->span);
    } else {
      add({name_of(item), item.expr});
    }
    Limits::check_width(columns_.size(), item.expr->span);
  }

  std::vector<SelectColumn> columns() && { return std::move(columns_); }

 private:
  ast::Name name_of(const ast::Item& item) const {
    if (item.alias) return *item.alias;
    if (const auto* name = std::get_if<ast::Name>(&item.expr->node)) return *name;
    if (const auto* member = std::get_if<ast::Member>(&item.expr->node)) return member->field;
    return unnamed_column(columns_.size(), item.expr->span);
  }

  void add(SelectColumn column) {
    next_suffix_.emplace(column.name.text, 0);
    columns_.push_back(std::move(column));
  }

  std::string free_name(const std::string& wanted) {
    std::string name = wanted;
    while (next_suffix_.contains(name)) name = wanted + std::to_string(next_suffix_[wanted]++);
    return name;
  }

  /// For each column that EXCLUDE or REPLACE names: null, or what replaces it.
  std::map<std::string, const ast::Expr*> overrides(const ast::Star& star,
                                                    const ast::Name* table) const {
    ast::Names names = star.excluded;
    ast::Exprs exprs(names.size());
    for (const ast::Item& item : star.replaced) {
      if (!item.alias) {
        throw DiagnosticError(item.expr->span, "REPLACE needs AS and the name of a column");
      }
      names.push_back(*item.alias);
      exprs.push_back(item.expr);
    }
    require_distinct(names, "EXCLUDE and REPLACE");
    std::map<std::string, const ast::Expr*> result;
    for (size_t i = 0; i < names.size(); ++i)
      result[scope_.get(table, names[i]).name.text] = exprs[i];
    return result;
  }

  void add_star(const ast::Star& star, const Span& span) {
    const ast::Name* table = star.qualifier ? &qualifier_name(*star.qualifier) : nullptr;
    const std::vector<Scope::Column> columns = scope_.expand(table);
    if (columns.empty()) throw DiagnosticError(span, "\"*\" needs a FROM clause");
    const auto changed = overrides(star, table);
    for (const Scope::Column& column : columns) {
      const auto change = changed.find(column.name.text);
      if (change != changed.end() && !change->second) continue;
      ast::Name name{free_name(column.name.text), column.name.quoted, span};
      add(change == changed.end() ? SelectColumn{name, nullptr, column}
                                  : SelectColumn{name, change->second});
    }
  }

  const Scope& scope_;
  std::vector<SelectColumn> columns_;
  /// Has every name that is taken.
  std::unordered_map<std::string, size_t> next_suffix_;
};

}  // namespace

std::vector<SelectColumn> expand_select_list(const ast::Items& items, const Scope& scope) {
  SelectList list(scope);
  for (const ast::Item& item : items) list.add(item);
  std::vector<SelectColumn> columns = std::move(list).columns();
  if (columns.empty()) throw DiagnosticError(items.front().expr->span, "EXCLUDE leaves no column");
  return columns;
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
