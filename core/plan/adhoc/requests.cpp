#include "core/plan/adhoc/requests.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/functions/user_calls.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/bind/scope.hpp"
#include "core/plan/bind/table.hpp"
#include "core/plan/bind/values.hpp"
#include "core/plan/build.hpp"
#include "core/plan/rewrite/traverse.hpp"
#include "core/sql/parser.hpp"

namespace frun {
namespace binder {
namespace {

ast::Names field_names(const Schema& schema) {
  ast::Names names;
  for (const Field& field : schema) names.push_back({field.name, field.quoted});
  return names;
}

/// An expression without a name is called as it is written, such as `count(*)`.
void name_by_text(const ast::Query& query, ast::Names& names) {
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr || select->items.size() != names.size()) return;
  for (size_t i = 0; i < names.size(); ++i) {
    const ast::Item& item = select->items[i];
    if (item.alias || std::holds_alternative<ast::Star>(item.expr->node)) continue;
    if (names[i].text != unnamed_column(i, {}).text) continue;
    names[i].text = item.expr->span.text();
    if (names[i].text.find_first_of("'\"") == std::string::npos) {
      absl::AsciiStrToLower(&names[i].text);
    }
  }
}

class RequestPlanner {
 public:
  RequestPlanner(const Program& program, const Plan& plan)
      : program_(program),
        relations_(all_relations(program)),
        context_{catalog_, no_parameters_, *program.user_definitions, limits_} {
    for (size_t i = 0; i < relations_.size(); ++i) {
      const std::string& name = relation_name(program, relations_[i]);
      const Schema& schema = relation_schema(program, relations_[i]);
      if (std::string reason = why_no_contents(program, plan, relations_[i]); reason.empty()) {
        catalog_.add({name}, {make_scan(i, schema), field_names(schema)});
      } else {
        catalog_.withhold(name, std::move(reason));
      }
    }
  }

  AdhocStatement plan(const ast::Request& request) {
    AdhocStatement statement;
    if (request.insert_into) statement.insert_into = find_table(*request.insert_into);
    View view = statement.insert_into
                    ? bind_insert(request, program_.tables[*statement.insert_into])
                    : bind_answer(*request.query);
    view.root = view.ordered_root = take_sources(view.ordered_root, statement);
    statement.program.views.push_back(std::move(view));
    statement.plan = make_plan(statement.program,
                               {.inputs_only_insert = std::vector(statement.sources.size(), true),
                                .wanted_views = {true},
                                .ordered = true});
    // Rows that are never taken back need no sorting. VALUES so keeps its order.
    ViewPlan& planned = statement.plan.views[0];
    planned.keeps_input_order = planned.root->properties.append_only;
    return statement;
  }

 private:
  size_t find_table(const ast::Name& name) const {
    const std::optional<RelationId> found = find_relation(program_, name.text);
    if (found && found->is_table()) return found->index;
    if (found)
      throw DiagnosticError(name.span, fmt::format("\"{}\" is a view", name.text),
                            "only a table takes an INSERT");
    std::vector<std::string> tables;
    for (const Table& table : program_.tables) tables.push_back(table.name);
    throw DiagnosticError(name.span, fmt::format("there is no table \"{}\"", name.text),
                          did_you_mean(name.text, tables));
  }

  View bind_answer(const ast::Query& query) const {
    BoundQuery bound = bind_query(context_, query);
    name_by_text(query, bound.relation.names);
    View view{.schema = bound.relation.node->schema,
              .ordered_root = bound.ordered_root,
              .order_by = bound.order_by};
    TakenNames taken;
    for (size_t i = 0; i < view.schema.size(); ++i) {
      view.schema[i].name = taken.take_free(bound.relation.names[i].text);
    }
    return view;
  }

  View bind_insert(const ast::Request& request, const Table& table) const {
    const std::vector<size_t> given =
        request.columns.empty() ? first_columns(table.schema.size())
                                : find_columns(*request.insert_into, field_names(table.schema),
                                               request.columns, "the INSERT");
    const NodePtr rows = bind_rows(*request.query, project_schema(table.schema, given));
    const Span& span = request.insert_into->span;
    std::vector<ExprPtr> exprs;
    for (size_t column = 0; column < table.schema.size(); ++column) {
      const Field& field = table.schema[column];
      const bool is_given = std::ranges::count(given, column) != 0;
      if (!is_given && !field.nullable && is_null(table.defaults[column])) {
        throw DiagnosticError(
            span, fmt::format("column \"{}\" is NOT NULL and has no default, so it needs a value",
                              field.name));
      }
      ExprPtr value = is_given ? column_of(rows->schema, position_of(column, given))
                               : make_constant(field.type, table.defaults[column]);
      exprs.push_back(field.nullable ? value
                                     : require_not_null(value, "column " + field.name, span));
    }
    return {.schema = table.schema, .ordered_root = make_project(rows, std::move(exprs))};
  }

  NodePtr bind_rows(const ast::Query& query, Schema target) const {
    // A cast would cut a string that is too long, which no other input does.
    for (Field& field : target) {
      if (field.type.is_text()) field.type = {TypeId::Varchar};
    }
    const auto* values = std::get_if<ast::Values>(&query.body);
    if (values && !query.with && !query.limit) {
      return bind_values(context_, *values, query.span, &target).node;
    }
    const NodePtr rows = bind_query(context_, query).relation.node;
    check_insert_width(rows->schema.size(), target, query.span);
    return cast_columns(rows, target, query.span);
  }

  /// Gives `statement` a table for each relation that `root` reads, and `root` over those.
  NodePtr take_sources(const NodePtr& root, AdhocStatement& statement) const {
    std::map<size_t, size_t> numbers;
    return rewrite_up({root}, [&](const NodePtr& node, const NodeSet&) {
      const auto* scan = std::get_if<ScanNode>(&node->op);
      if (scan == nullptr) return node;
      const RelationId source = relations_[scan->table];
      const Schema& schema = relation_schema(program_, source);
      const auto [number, is_new] = numbers.try_emplace(scan->table, numbers.size());
      if (is_new) {
        statement.sources.push_back(source);
        statement.program.tables.push_back({relation_name(program_, source), schema});
      }
      return narrow_scan(*make_scan(number->second, schema), scan->columns);
    })[0];
  }

  const Program& program_;
  std::vector<RelationId> relations_;
  Catalog catalog_;
  Parameters no_parameters_;
  Limits limits_;
  Context context_;
};

}  // namespace
}  // namespace binder

std::vector<AdhocStatement> plan_adhoc(std::string sql, const Program& program, const Plan& plan) {
  if (sql.size() > kMaxRequestBytes) {
    throw DiagnosticError({}, fmt::format("the SQL is longer than {} MiB", kMaxRequestBytes >> 20),
                          "send many rows to /ingress");
  }
  const ast::Script script = parse_requests(SourceText::file("sql", std::move(sql)));
  if (script.requests.empty()) throw DiagnosticError({}, "the SQL has no statement");
  if (script.requests.size() > kMaxRequestStatements) {
    throw DiagnosticError({}, fmt::format("there are over {} statements", kMaxRequestStatements));
  }
  binder::RequestPlanner planner(program, plan);
  std::vector<AdhocStatement> statements;
  for (const ast::Request& request : script.requests) {
    if (!request.insert_into && &request != &script.requests.back()) {
      throw DiagnosticError(request.query->span, "only the last statement may be a query");
    }
    statements.push_back(planner.plan(request));
  }
  return statements;
}

}  // namespace frun
