#include <fmt/core.h>

#include <algorithm>

#include "core/plan/bind/definition_list.hpp"
#include "core/plan/bind/error_view.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/properties.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/bind/recursion.hpp"
#include "core/plan/bind/scope.hpp"
#include "core/plan/bind/table.hpp"
#include "core/plan/bind/time_series.hpp"
#include "core/plan/bind/user_definitions.hpp"
#include "core/plan/binder.hpp"
#include "core/plan/build.hpp"
#include "core/sql/parser.hpp"

namespace frun {
namespace binder {
namespace {

/// Binds statements in order, each against what the earlier ones have defined.
class ProgramBinder {
 public:
  ProgramBinder(const Parameters& parameters, const NativeLibraries& libraries,
                const TableKeys& keys)
      : libraries_(libraries), keys_(keys), context_{catalog_, parameters, definitions_, limits_} {}

  Program bind(const ast::Script& script, std::string_view text, Diagnostics& diagnostics) && {
    if (needs_error_view(script, text)) add_error_view(program_, catalog_);
    for (const ast::Statement& statement : script.statements) {
      if (std::holds_alternative<ast::CreateTable>(statement.node) ||
          std::holds_alternative<ast::CreateView>(statement.node)) {
        catalog_.announce(statement.name.text);
      }
      if (std::holds_alternative<ast::SetLateness>(statement.node)) view_lateness_.add(statement);
    }
    const auto attempt = [&](const auto& part) {
      try {
        part();
      } catch (const DiagnosticError& error) {
        diagnostics.insert(diagnostics.end(), error.diagnostics().begin(),
                           error.diagnostics().end());
      }
    };
    for (const ast::Statement& statement : script.statements) {
      attempt(
          [&] { std::visit([&](const auto& node) { define(statement, node); }, statement.node); });
    }
    attempt([&] { view_lateness_.check_all_used(); });
    if (diagnostics.empty()) attempt([&] { recursive_views_.resolve(program_.views); });
    if (diagnostics.empty()) program_.definitions = list_definitions(script);
    program_.parameters = context_.parameters;
    program_.native_functions = std::move(definitions_.native_functions);
    program_.user_definitions = std::make_shared<Definitions>(std::move(definitions_));
    return std::move(program_);
  }

 private:
  void define(const ast::Statement& statement, const ast::CreateTable& definition) {
    if (definition.if_not_exists && catalog_.defines(statement.name.text)) return;
    Relation& relation = catalog_.add(statement.name, {});
    Table& table = add_table(statement);
    if (const auto key = keys_.find(table.name); key != keys_.end()) {
      table.primary_key = key->second;
    }
    FaultList faults;
    faults.attempt([&] {
      bind_columns(context_, definition, table);
      relation = {make_scan(program_.tables.size() - 1, table.schema), column_names(definition)};
    });
    faults.attempt([&] { apply_properties(definition.properties, table); });
    faults.throw_if_any();
  }

  void define(const ast::Statement& statement, const ast::CreateView& definition) {
    // The view's own name is unknown to its query, and is taken even if that is faulty.
    FaultList faults;
    BoundQuery query;
    view_lateness_.mark_used(statement.name.text);
    faults.attempt([&] { query = bind_view_query(statement.name, definition); });
    faults.attempt([&] {
      const bool recursive = recursive_views_.awaits(statement.name.text);
      if (!recursive) catalog_.add(statement.name, query.relation);
      View& view = add_view(statement);
      if (recursive) query = recursive_views_.define(statement.name, std::move(query));
      view.local = definition.kind == ast::CreateView::Kind::Local;
      view.materialized = definition.kind == ast::CreateView::Kind::Materialized;
      if (query.relation.node) set_query(view, query);
      apply_properties(definition.properties, view);
    });
    faults.throw_if_any();
  }

  BoundQuery bind_view_query(const ast::Name& name, const ast::CreateView& definition) {
    BoundQuery query = bind_query(context_, *definition.query);
    query.relation.rename(definition.columns, name);
    TakenNames taken;
    for (ast::Name& column : query.relation.names) column.text = taken.take_free(column.text);
    view_lateness_.apply(context_, name, query);
    return query;
  }

  static void set_query(View& view, const BoundQuery& query) {
    view.root = query.relation.node;
    view.ordered_root = query.ordered_root;
    view.order_by = query.order_by;
    view.schema = view.root->schema;
    for (size_t i = 0; i < view.schema.size(); ++i) {
      view.schema[i].name = query.relation.names[i].text;
      view.schema[i].quoted = query.relation.names[i].quoted;
    }
  }

  /// An index on a table is checked, and has no effect.
  void define(const ast::Statement& statement, const ast::CreateIndex& definition) {
    const std::string& name = statement.name.text;
    if (!indexes_.insert(name).second) {
      throw DiagnosticError(statement.name.span,
                            fmt::format("index \"{}\" is defined twice", name));
    }
    const ast::Name& owner = definition.relation;
    ViewIndex index{
        name, find_columns(owner, catalog_.find(owner).names, definition.columns, "the index")};
    const auto view = view_numbers_.find(owner.text);
    if (view != view_numbers_.end())
      program_.views[view->second].indexes.push_back(std::move(index));
  }

  void define(const ast::Statement& statement, const ast::Unreadable& definition) {
    if (catalog_.defines(statement.name.text)) return;
    catalog_.add(statement.name, {});
    definition.is_table ? void(add_table(statement)) : void(add_view(statement));
  }

  /// Feldera's own options steer its warnings and its optimizer, and change no result.
  static void define(const ast::Statement& /*statement*/, const ast::SetOption& /*definition*/) {}

  void define(const ast::Statement& statement, const ast::CreateType& definition) {
    define_type(context_, statement.name, definition, definitions_);
  }

  void define(const ast::Statement& statement, const ast::CreateFunction& definition) {
    define_function(context_, statement.name, definition, libraries_, definitions_);
  }

  void define(const ast::Statement& statement, const ast::DeclareRecursiveView& definition) {
    Relation& relation = catalog_.add(statement.name, {});
    relation = recursive_views_.declare(context_, statement.name, definition.columns);
  }

  /// It is applied with its view, which may come later.
  static void define(const ast::Statement& /*statement*/, const ast::SetLateness& /*definition*/) {}

  Table& add_table(const ast::Statement& statement) {
    return program_.tables.emplace_back(Table{.name = statement.name.text, .span = statement.span});
  }

  View& add_view(const ast::Statement& statement) {
    view_numbers_[statement.name.text] = program_.views.size();
    return program_.views.emplace_back(View{.name = statement.name.text, .span = statement.span});
  }

  const NativeLibraries& libraries_;
  const TableKeys& keys_;
  Program program_;
  Catalog catalog_;
  Definitions definitions_;
  Limits limits_;
  Context context_;
  std::unordered_map<std::string, size_t> view_numbers_;
  std::set<std::string> indexes_;
  RecursiveViews recursive_views_;
  ViewLateness view_lateness_;
};

}  // namespace
}  // namespace binder

Program bind_program(const SourceText::Ptr& sql, const Parameters& parameters,
                     Diagnostics& diagnostics, const NativeLibraries& libraries,
                     const TableKeys& keys) {
  Diagnostics faults;
  const ast::Script script = parse_sql(sql, faults);
  Program program =
      binder::ProgramBinder(parameters, libraries, keys).bind(script, sql->text(), faults);
  std::ranges::stable_sort(faults, {}, [](const Diagnostic& fault) { return fault.span.begin; });
  diagnostics.insert(diagnostics.end(), faults.begin(), faults.end());
  return program;
}

}  // namespace frun
