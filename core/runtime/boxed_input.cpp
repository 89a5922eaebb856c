#include "core/runtime/boxed_input.hpp"

#include "core/runtime/table_lowering.hpp"

namespace frun {
namespace {

Value updated_columns(const TableChange& change, const TablePlan& table) {
  std::string bits((table.columns.size() + 7) / 8, '\0');
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!change.given[table.columns[i]]) continue;
    bits[i / 8] = static_cast<char>(bits[i / 8] | 1 << (i % 8));
  }
  return bits;
}

}  // namespace

std::string BoxedInput::add(const TableChange& change) {
  const TablePlan& table = plan_.tables[change.table];
  const std::string& name = program_.tables[change.table].name;
  if (table.append_only && change.kind != TableChange::Kind::Insert) {
    return "table " + name + " is append-only";
  }
  if (change.kind == TableChange::Kind::Update && table.state != TableState::Keyed) {
    return "table " + name + " has no primary key, so takes no updates";
  }
  WeightedRow& row = tables_[change.table].emplace_back();
  row.weight = change.kind == TableChange::Kind::Delete ? -1 : 1;
  for (const size_t column : table.columns) row.values.push_back(change.values[column]);
  row.values.push_back(change.kind == TableChange::Kind::Update ? updated_columns(change, table)
                                                                : Value());
  ++rows_;
  return {};
}

void BoxedInput::read(size_t table, const Push& push) {
  Schema schema = input_schema(program_.tables[table], plan_.tables[table]);
  schema.push_back({.type = {TypeId::Varbinary}});
  for (Batch& batch : make_batches(schema, tables_[table])) {
    Column updated = std::move(batch.columns.back());
    batch.columns.pop_back();
    push(table,
         {std::move(batch), Column::constant(Physical::Int64, int64_t{0}), std::move(updated)});
  }
}

}  // namespace frun
