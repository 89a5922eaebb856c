#include "core/plan/bind/unnest.hpp"

#include <fmt/core.h>

#include "core/functions/coercion.hpp"
#include "core/plan/bind/from.hpp"
#include "core/plan/bind/query.hpp"
#include "core/plan/bind/rows.hpp"
#include "core/plan/bind/subquery_join.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

/// An array with as many elements as the longest of `collections`.
ExprPtr as_long_as(const std::vector<ExprPtr>& collections, const Span& span) {
  std::vector<ExprPtr> lengths;
  lengths.reserve(collections.size());
  for (const ExprPtr& collection : collections) {
    lengths.push_back(make_call("cardinality", {collection}, span));
  }
  const ExprPtr longest = make_call("greatest_ignore_nulls", std::move(lengths), span);
  return make_call("array_repeat", {make_constant(kBooleanType, true), longest}, span);
}

/// Rows with a column for each member of each collection, then one for the position if it is asked.
NodePtr unnest_members(NodePtr rows, const std::vector<ExprPtr>& collections, bool with_ordinality,
                       const Span& span) {
  const bool several = collections.size() > 1;
  std::vector<ExprPtr> arrays{several ? as_long_as(collections, span) : collections[0]};
  for (size_t i = 0; several && i < collections.size(); ++i) {
    if (collections[i]->type.id == TypeId::Array) {
      arrays.push_back(collections[i]);
    } else {
      arrays.push_back(make_call("map_keys", {collections[i]}, span));
      arrays.push_back(make_call("map_values", {collections[i]}, span));
    }
  }
  const std::vector<size_t> columns = ensure_columns(rows, arrays);
  UnnestNode unnest{.column = columns[0], .with_ordinality = with_ordinality || several};
  for (const Field& member : arrays[0]->type.fields()) {
    unnest.element.push_back({member.name, member.type, true});
  }
  const size_t width = rows->schema.size();
  rows = make_unnest(std::move(unnest), rows);

  std::vector<ExprPtr> members = columns_of(rows->schema);
  members.erase(members.begin(), members.begin() + static_cast<ptrdiff_t>(width));
  if (several) {
    const ExprPtr position = members.back();
    members.clear();
    for (size_t i = 1; i < columns.size(); ++i) {
      members.push_back(make_call("[]", {column_of(rows->schema, columns[i]), position}, span));
    }
    if (with_ordinality) members.push_back(position);
  }
  return make_project(rows, std::move(members));
}

}  // namespace

Relation bind_unnest(const Context& context, const ast::Unnest& unnest, const ast::Source& source) {
  const Span& span = source.span;
  const Input unit = bind_from(context, nullptr);
  ExprBinder binder(context, unit.scope, unit.node->schema);
  std::vector<ExprPtr> collections = binder.bind_all(unnest.args, {"UNNEST", Allows::Subqueries});
  for (size_t i = 0; i < collections.size(); ++i) {
    const DataType& type = collections[i]->type;
    if (type.id == TypeId::Array || type.id == TypeId::Map) continue;
    throw DiagnosticError(
        unnest.args[i]->span,
        fmt::format("UNNEST needs an ARRAY or a MAP, but this is {}", type.to_string()),
        type.id == TypeId::Variant ? "write CAST(... AS VARIANT ARRAY)" : "");
  }
  Rows rows(binder, unit.node);
  collections = rows.compute(collections);
  const NodePtr members = unnest_members(rows.node(), collections, unnest.with_ordinality, span);

  Relation relation;
  std::vector<ExprPtr> exprs;
  const auto add = [&](ExprPtr value, ast::Name name) {
    exprs.push_back(std::move(value));
    relation.names.push_back(std::move(name));
    Limits::check_width(exprs.size(), span);
  };
  size_t next = 0;
  const auto next_member = [&] { return column_of(members->schema, next++, span); };
  for (const ExprPtr& collection : collections) {
    const ExprPtr element = next_member();
    if (collection->type.id == TypeId::Map) {
      add(element, {"key", false, span});
      add(next_member(), {"value", false, span});
    } else if (element->type.id == TypeId::Row) {
      const auto fields = element->type.fields();
      for (size_t i = 0; i < fields.size(); ++i) {
        add(make_field_at(element, i, span), {fields[i].name, fields[i].quoted, span});
      }
    } else {
      const bool takes_alias = source.alias && collections.size() == 1;
      add(element, takes_alias ? *source.alias : unnamed_column(exprs.size(), span));
    }
  }
  if (unnest.with_ordinality) add(next_member(), {"ordinality", false, span});
  relation.node = make_project(members, std::move(exprs), texts_of(relation.names));
  return relation;
}

}  // namespace frun::binder
