#include "core/plan/bind/select.hpp"

#include "core/plan/bind/aggregation.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/refusals.hpp"
#include "core/plan/bind/select_list.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

/// The clauses that may hold aggregates, as one pass has bound them.
struct Outputs {
  /// The select list, then whatever else ORDER BY needs, then whatever else DISTINCT ON does.
  std::vector<ExprPtr> exprs;
  /// How many of them there are without the last kind.
  size_t ordered_width = 0;
  Aliases aliases;
  std::vector<ExprPtr> having;
  std::vector<ExprPtr> qualify;
  std::vector<SortKey> order_by;
  std::vector<size_t> distinct_on;
};

class SelectBinder {
 public:
  SelectBinder(const Context& context, const ast::Select& select, const Input& input,
               const ast::OrderItems& order_by)
      : select_(select),
        input_(input),
        order_by_(order_by),
        binder_(context, input.scope, input.node->schema),
        columns_(expand_select_list(binder_, select.items, output_clause("SELECT", nullptr))) {}

  BoundQuery bind() {
    check_window_names();
    const Outputs outputs = bind_outputs(binder_, nullptr);
    std::vector<ExprPtr> where;
    if (select_.where) {
      Clause clause{"WHERE", Allows::Subqueries};
      if (!faults_.any()) clause.later_aliases = &outputs.aliases;
      faults_.attempt([&] { where = binder_.bind_conjuncts(*select_.where, clause); });
    }
    Grouping grouping;
    if (select_.group_by) faults_.attempt([&] { grouping = bind_keys(outputs); });
    faults_.throw_if_any();

    Rows rows(binder_, input_.node);
    rows.filter(where);
    if (!select_.group_by && !select_.having && binder_.terms().group_values().empty()) {
      return finish(rows, outputs);
    }
    const Groups groups =
        make_groups(rows, binder_.terms(), std::move(grouping), select_.items[0].expr->span);
    GroupBinder binder(binder_, groups);
    const Outputs grouped =
        bind_outputs(binder, groups.grouping.sets.size() > 1 ? &binder : nullptr);
    faults_.throw_if_any();
    Rows kept(binder, groups.node);
    kept.filter(grouped.having);
    return finish(kept, grouped);
  }

 private:
  void check_window_names() const {
    std::set<std::string_view> names;
    for (const ast::NamedWindow& window : select_.windows) {
      if (names.insert(window.name.text).second) continue;
      throw DiagnosticError(window.name.span,
                            "window \"" + window.name.text + "\" is defined twice");
    }
  }

  Clause output_clause(std::string_view name, const Aliases* aliases,
                       AliasRank rank = AliasRank::Last) const {
    return {name, Allows::Windows, aliases, rank, select_.windows};
  }

  /// An item that is faulty stays null. `sets` is the binder, if some groups lack some keys.
  Outputs bind_outputs(ExprBinder& binder, const GroupBinder* sets) {
    Outputs outputs;
    for (const SelectColumn& column : columns_) {
      ExprPtr& expr = outputs.exprs.emplace_back();
      faults_.attempt([&] {
        expr = column.bind(binder, output_clause("SELECT", &outputs.aliases));
        const bool may_be_left_out = sets && expr->kind == ExprKind::Constant;
        if (ExprPtr key = may_be_left_out ? sets->find_key(*expr, expr->span) : nullptr) expr = key;
      });
      outputs.aliases.add(column.name.text, expr);
    }
    // In the second pass, a column that is a key has been replaced before its name is looked up.
    // Any other column would be a fault, so an alias of that name must be what is meant.
    const AliasRank rank = &binder == &binder_ ? AliasRank::AfterColumns : AliasRank::First;
    if (select_.having) {
      const Clause clause{"HAVING", Allows::Aggregates, &outputs.aliases, rank};
      faults_.attempt([&] { outputs.having = binder.bind_conjuncts(*select_.having, clause); });
    }
    if (select_.qualify) {
      const Clause clause = output_clause("QUALIFY", &outputs.aliases, rank);
      faults_.attempt([&] { outputs.qualify = binder.bind_conjuncts(*select_.qualify, clause); });
    }
    for (const ast::OrderItem& item : order_by_) {
      faults_.attempt([&] { bind_order_item(binder, item, outputs); });
    }
    outputs.ordered_width = outputs.exprs.size();
    for (const ast::Expr* key : select_.distinct_on) {
      faults_.attempt([&] {
        outputs.distinct_on.push_back(bind_output_column(binder, *key, "DISTINCT ON", outputs));
      });
    }
    return outputs;
  }

  /// The place of `key` in the outputs, to which it is added if it is not there.
  size_t bind_output_column(ExprBinder& binder, const ast::Expr& key, std::string_view clause,
                            Outputs& outputs) const {
    if (const auto column = column_at_ordinal(key, columns_.size())) return *column;
    const ExprPtr expr =
        binder.bind(key, output_clause(clause, &outputs.aliases, AliasRank::First));
    if (faults_.any()) abandon();
    Limits::check_width(outputs.exprs.size(), key.span);
    return intern(outputs.exprs, expr);
  }

  void bind_order_item(ExprBinder& binder, const ast::OrderItem& item, Outputs& outputs) const {
    if (!item.expr) {
      for (size_t i = 0; i < columns_.size(); ++i) outputs.order_by.push_back(sort_key(item, i));
      return;
    }
    const size_t column = bind_output_column(binder, *item.expr, "ORDER BY", outputs);
    if (is_plain_distinct() && column >= columns_.size()) {
      throw DiagnosticError(item.expr->span,
                            "SELECT DISTINCT can be ordered only by what it selects");
    }
    outputs.order_by.push_back(sort_key(item, column));
  }

  bool is_plain_distinct() const { return select_.distinct && select_.distinct_on.empty(); }

  Grouping bind_keys(const Outputs& outputs) {
    Grouping grouping = bind_grouping(*select_.group_by,
                                      [&](const ast::Expr& key) { return bind_key(key, outputs); });
    for (size_t i = 0; select_.group_by->items.empty() && i < columns_.size(); ++i) {
      const ExprPtr& expr = outputs.exprs[i];
      if (expr && !binder_.terms().has<AggregateTerm, GroupingTerm, WindowTerm>(expr)) {
        grouping.add_key(expr);
      }
    }
    return grouping;
  }

  ExprPtr bind_key(const ast::Expr& key, const Outputs& outputs) {
    const auto column = column_at_ordinal(key, columns_.size());
    ExprPtr expr = column ? outputs.exprs[*column]
                          : binder_.bind(key, {"GROUP BY", Allows::Subqueries, &outputs.aliases});
    if (!expr) abandon();
    if (binder_.terms().has<WindowTerm>(expr)) refuse_window_in("GROUP BY", key.span);
    if (binder_.terms().has_aggregate(expr)) {
      throw DiagnosticError(key.span, "an aggregate cannot be used in GROUP BY");
    }
    return expr;
  }

  /// The clauses from the window functions on.
  BoundQuery finish(Rows& rows, const Outputs& outputs) const {
    std::vector<ExprPtr> windowed = outputs.qualify;
    windowed.insert(windowed.end(), outputs.exprs.begin(), outputs.exprs.end());
    rows.add_windows(windowed);
    rows.filter(outputs.qualify);

    BoundQuery result{.order_by = outputs.order_by};
    for (const SelectColumn& column : columns_) result.relation.names.push_back(column.name);
    NodePtr node = rows.project(outputs.exprs, texts_of(result.relation.names));
    if (is_plain_distinct()) node = make_set(SetKind::Distinct, {node});
    if (!outputs.distinct_on.empty()) {
      node = make_top_n({{sorted_set(outputs.distinct_on), outputs.order_by}, 1}, node);
    }
    result.ordered_root = select_columns(node, first_columns(outputs.ordered_width));
    result.relation.node = select_columns(result.ordered_root, first_columns(columns_.size()));
    return result;
  }

  const ast::Select& select_;
  const Input& input_;
  const ast::OrderItems& order_by_;
  RowBinder binder_;
  std::vector<SelectColumn> columns_;
  FaultList faults_;
};

}  // namespace

BoundQuery bind_select(const Context& context, const ast::Select& select, const Input& input,
                       const ast::OrderItems& order_by) {
  return SelectBinder(context, select, input, order_by).bind();
}

}  // namespace frun::binder
