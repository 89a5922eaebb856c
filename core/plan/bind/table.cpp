#include "core/plan/bind/table.hpp"

#include <fmt/core.h>

#include "core/functions/clock.hpp"
#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/literals.hpp"
#include "core/plan/bind/time_series.hpp"
#include "core/plan/bind/types.hpp"

namespace frun::binder {
namespace {

using ConstraintKind = ast::Constraint::Kind;

class TableBinder {
 public:
  TableBinder(const Context& context, const ast::CreateTable& definition, const Table& table)
      : context_(context),
        definition_(definition),
        name_{table.name, false, table.span},
        columns_(column_names(definition)),
        schema_(columns_.size()),
        defaults_(columns_.size()),
        primary_key_(table.primary_key) {}

  void bind_into(Table& table) {
    if (columns_.empty()) throw DiagnosticError(name_.span, "a table needs at least one column");
    Limits::check_width(columns_.size(), name_.span);
    FaultList faults;
    faults.attempt([&] { require_distinct(columns_, fmt::format("table \"{}\"", name_.text)); });
    for (size_t i = 0; i < columns_.size(); ++i) faults.attempt([&] { bind_column(i); });
    for (const ast::Constraint& constraint : definition_.constraints) {
      faults.attempt([&] { bind_table_constraint(constraint); });
    }
    faults.throw_if_any();
    for (const size_t column : primary_key_) schema_[column].nullable = false;
    for (size_t i = 0; i < columns_.size(); ++i) faults.attempt([&] { bind_default(i); });
    faults.throw_if_any();
    table.schema = std::move(schema_);
    table.defaults = std::move(defaults_);
    table.metadata_defaults = std::move(metadata_defaults_);
    table.lateness = std::move(lateness_);
    table.primary_key = std::move(primary_key_);
  }

 private:
  void bind_column(size_t index) {
    const ast::Column& column = definition_.columns[index];
    schema_[index] = {column.name.text, bind_type(context_, *column.type), true,
                      column.name.quoted};
    std::set<ConstraintKind> seen;
    for (const ast::Constraint& constraint : column.constraints) {
      const ConstraintKind kind = constraint.kind;
      if (kind == ConstraintKind::Lateness) {
        lateness_.push_back(bind_lateness(context_, schema_[index], index, *constraint.value));
      }
      if (kind == ConstraintKind::Watermark) refuse(constraint.span, "WATERMARK");
      if (kind == ConstraintKind::NotNull) schema_[index].nullable = false;
      if (kind == ConstraintKind::PrimaryKey && !seen.contains(kind)) primary_key_.push_back(index);
      const bool repeated = !seen.insert(kind).second &&
                            (kind == ConstraintKind::Default || kind == ConstraintKind::Lateness);
      if (repeated || (seen.contains(ConstraintKind::Null) && !schema_[index].nullable)) {
        throw DiagnosticError(constraint.span, "this contradicts an earlier part of the column");
      }
    }
  }

  void bind_table_constraint(const ast::Constraint& constraint) {
    const bool primary = constraint.kind == ConstraintKind::PrimaryKey;
    std::vector<size_t> key = find_columns(name_, columns_, constraint.columns,
                                           primary ? "the primary key" : "the foreign key");
    if (!primary) return;
    if (!primary_key_.empty()) {
      throw DiagnosticError(constraint.span,
                            fmt::format("table \"{}\" has a primary key already", name_.text),
                            "write a key of several columns as PRIMARY KEY (a, b)");
    }
    primary_key_ = std::move(key);
  }

  void bind_default(size_t index) {
    const Field& field = schema_[index];
    for (const ast::Constraint& constraint : definition_.columns[index].constraints) {
      if (constraint.kind != ConstraintKind::Default) continue;
      const Span& span = constraint.value->span;
      const ExprPtr value =
          make_cast(bind_constant(context_, *constraint.value, "DEFAULT"), field.type, span);
      if (!reads_clock(*value) && take_metadata_default(index, value)) continue;
      defaults_[index] = constant_value(*value, span);
      if (is_null(defaults_[index]) && !field.nullable) {
        throw DiagnosticError(
            span, fmt::format("column \"{}\" is NOT NULL, but its default is NULL", field.name));
      }
    }
  }

  /// False if `value` does not read CONNECTOR_METADATA().
  bool take_metadata_default(size_t index, const ExprPtr& value) {
    const ExprPtr without =
        substitute(value, [](const Expr& metadata) { return make_constant(metadata.type, {}); });
    if (without == value) return false;
    defaults_[index] = without->value;
    metadata_defaults_.resize(schema_.size());
    metadata_defaults_[index] = value;
    return true;
  }

  const Context& context_;
  const ast::CreateTable& definition_;
  ast::Name name_;
  ast::Names columns_;
  Schema schema_;
  std::vector<Value> defaults_;
  std::vector<ExprPtr> metadata_defaults_;
  std::vector<size_t> primary_key_;
  std::vector<Lateness> lateness_;
};

}  // namespace

void bind_columns(const Context& context, const ast::CreateTable& definition, Table& table) {
  TableBinder(context, definition, table).bind_into(table);
}

ast::Names column_names(const ast::CreateTable& definition) {
  ast::Names names;
  for (const ast::Column& column : definition.columns) names.push_back(column.name);
  return names;
}

std::vector<size_t> find_columns(const ast::Name& owner, const ast::Names& available,
                                 const ast::Names& columns, std::string_view place) {
  require_distinct(columns, place);
  const Scope scope(&owner, available);
  std::vector<size_t> positions;
  for (const ast::Name& column : columns) positions.push_back(scope.get(&owner, column).index);
  return positions;
}

}  // namespace frun::binder
