#include "core/plan/bind/select.hpp"

#include "core/plan/bind/aggregation.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/select_list.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

/// The clauses that may hold aggregates, as one pass has bound them.
struct Outputs {
  /// The select list, then whatever else ORDER BY needs.
  std::vector<ExprPtr> exprs;
  Aliases aliases;
  std::vector<ExprPtr> having;
  std::vector<SortKey> order_by;
};

class SelectBinder {
 public:
  SelectBinder(const Context& context, const ast::Select& select, const Input& input,
               const ast::OrderItems& order_by)
      : context_(context),
        select_(select),
        input_(input),
        order_by_(order_by),
        columns_(expand_select_list(select.items, input.scope)) {}

  BoundQuery bind() {
    RowBinder rows(context_, input_.scope, input_.node->schema);
    Outputs outputs = bind_outputs(rows, false);
    NodePtr node = input_.node;
    faults_.attempt([&] { node = bind_where(); });
    std::vector<ExprPtr> keys;
    faults_.attempt([&] { keys = bind_keys(rows, outputs); });
    faults_.throw_if_any();

    if (select_.group_by || select_.having || rows.has_aggregates()) {
      GroupBinder groups(rows, node, std::move(keys));
      outputs = bind_outputs(groups, true);
      faults_.throw_if_any();
      node = select_.having ? make_filter(groups.node(), outputs.having) : groups.node();
    }
    return project(node, outputs);
  }

 private:
  ExprBinder plain_binder() const { return {context_, input_.scope, input_.node->schema}; }

  NodePtr bind_where() const {
    if (!select_.where) return input_.node;
    return make_filter(input_.node, plain_binder().bind_conjuncts(*select_.where, {"WHERE"}));
  }

  /// An item that is faulty stays null.
  Outputs bind_outputs(ExprBinder& binder, bool grouped) {
    Outputs outputs;
    for (const SelectColumn& column : columns_) {
      ExprPtr& expr = outputs.exprs.emplace_back();
      faults_.attempt([&] {
        expr = column.expr ? binder.bind(*column.expr, {"SELECT", &outputs.aliases})
                           : binder.bind_column(*column.column, column.name.span);
      });
      outputs.aliases.add(column.name.text, expr);
    }
    if (select_.having) {
      // A column that is a key has been replaced before its name is looked up. Any other column
      // would be a fault, so an alias of that name must be what is meant.
      const Clause clause{"HAVING", &outputs.aliases, grouped};
      faults_.attempt([&] { outputs.having = binder.bind_conjuncts(*select_.having, clause); });
    }
    for (const ast::OrderItem& item : order_by_) {
      faults_.attempt([&] { bind_order_item(binder, item, outputs); });
    }
    return outputs;
  }

  void bind_order_item(ExprBinder& binder, const ast::OrderItem& item, Outputs& outputs) const {
    const auto sort_by = [&](size_t column) {
      // NULL is lower than every value.
      outputs.order_by.push_back(
          {column, item.descending, item.nulls_first.value_or(!item.descending)});
    };
    if (!item.expr) {
      for (size_t column = 0; column < columns_.size(); ++column) sort_by(column);
      return;
    }
    if (const auto column = column_at_ordinal(*item.expr, columns_.size())) return sort_by(*column);
    const ExprPtr expr = binder.bind(*item.expr, {"ORDER BY", &outputs.aliases, true});
    if (faults_.any()) return;
    const size_t column = intern(outputs.exprs, expr);
    if (select_.distinct && column >= columns_.size()) {
      throw DiagnosticError(item.expr->span,
                            "SELECT DISTINCT can be ordered only by what it selects");
    }
    sort_by(column);
  }

  std::vector<ExprPtr> bind_keys(const RowBinder& rows, const Outputs& outputs) const {
    std::vector<ExprPtr> keys;
    if (!select_.group_by) return keys;
    if (select_.group_by->items.empty()) {
      for (size_t i = 0; i < columns_.size(); ++i) {
        const ExprPtr& expr = outputs.exprs[i];
        if (expr && !rows.contains_aggregate(*expr)) intern(keys, expr);
      }
    }
    for (const ast::Expr* item : select_.group_by->items) {
      const auto* list = std::get_if<ast::Constructor>(&item->node);
      const bool is_list = list && list->kind == ast::Constructor::Kind::Row;
      for (const ast::Expr* key : is_list ? list->items : ast::Exprs{item}) {
        Limits::check_width(keys.size(), key->span);
        intern(keys, bind_key(*key, rows, outputs));
      }
    }
    return keys;
  }

  ExprPtr bind_key(const ast::Expr& key, const RowBinder& rows, const Outputs& outputs) const {
    const auto column = column_at_ordinal(key, columns_.size());
    ExprPtr expr =
        column ? outputs.exprs[*column] : plain_binder().bind(key, {"GROUP BY", &outputs.aliases});
    if (!expr) abandon();
    if (rows.contains_aggregate(*expr)) {
      throw DiagnosticError(key.span, "an aggregate cannot be used in GROUP BY");
    }
    return expr;
  }

  BoundQuery project(const NodePtr& node, const Outputs& outputs) const {
    BoundQuery result{.order_by = outputs.order_by};
    std::vector<std::string> names;
    for (const SelectColumn& column : columns_) {
      result.relation.names.push_back(column.name);
      names.push_back(column.name.text);
    }
    std::vector<ExprPtr> selected = outputs.exprs;
    selected.resize(columns_.size());
    NodePtr& root = result.relation.node;
    root = make_project(node, std::move(selected), names);
    if (select_.distinct) root = make_set(SetKind::Distinct, {root});
    result.ordered_root =
        outputs.exprs.size() == columns_.size() ? root : make_project(node, outputs.exprs, names);
    return result;
  }

  const Context& context_;
  const ast::Select& select_;
  const Input& input_;
  const ast::OrderItems& order_by_;
  std::vector<SelectColumn> columns_;
  FaultList faults_;
};

}  // namespace

BoundQuery bind_select(const Context& context, const ast::Select& select, const Input& input,
                       const ast::OrderItems& order_by) {
  return SelectBinder(context, select, input, order_by).bind();
}

}  // namespace frun::binder
