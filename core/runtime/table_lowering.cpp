#include "core/runtime/table_lowering.hpp"

#include "core/data/column_list.hpp"
#include "core/operators/delete_guard.hpp"
#include "core/operators/keyed_table.hpp"
#include "core/operators/repartition.hpp"
#include "core/operators/stateless.hpp"

namespace frun {
namespace {

/// Over the columns that the table's inputs supply.
std::vector<LateFilter::Check> lateness_checks(size_t index, const Lowering& lowering) {
  const Table& table = lowering.program.tables[index];
  const std::vector<size_t>& key = table.primary_key;
  std::vector<LateFilter::Check> checks;
  for (Lateness lateness : table.lateness) {
    const bool outside_key = !key.empty() && std::ranges::count(key, lateness.column) == 0;
    lateness.column = position_of(lateness.column, lowering.plan.tables[index].columns);
    checks.push_back(
        {std::move(lateness), lowering.plan.time.table_sources[index][checks.size()], outside_key});
  }
  return checks;
}

}  // namespace

Schema input_schema(const Table& table, const TablePlan& plan) {
  return project_schema(table.schema, plan.columns);
}

std::vector<size_t> positions_among(std::span<const size_t> columns, const TablePlan& plan) {
  std::vector<size_t> positions;
  for (const size_t column : columns) positions.push_back(position_of(column, plan.columns));
  return positions;
}

std::unique_ptr<LateFilter> lower_lateness(size_t index, const Lowering& lowering) {
  const Table& table = lowering.program.tables[index];
  const TablePlan& plan = lowering.plan.tables[index];
  if (table.lateness.empty()) return nullptr;
  return std::make_unique<LateFilter>(
      LateFilter::Shape{.name = table.name,
                        .schema = input_schema(table, plan),
                        .checks = lateness_checks(index, lowering),
                        .has_records = true,
                        .keeps_records = plan.state != TableState::None,
                        .table = index},
      lowering.waterlines);
}

std::unique_ptr<Operator> lower_departure(size_t index, const Lowering& lowering) {
  const std::vector<size_t>& key = lowering.program.tables[index].primary_key;
  const TablePlan& plan = lowering.plan.tables[index];
  if (plan.spread != TableSpread::Repartitioned) return nullptr;
  Repartition::Shape shape{.keys = positions_among(key.empty() ? plan.columns : key, plan),
                           .replicas = lowering.replica.count,
                           .own_index = lowering.replica.index};
  if (plan.state != TableState::None) shape.records_column = plan.columns.size();
  return std::make_unique<Repartition>(std::move(shape));
}

std::unique_ptr<Operator> lower_table(size_t index, const Lowering& lowering) {
  const Table& table = lowering.program.tables[index];
  const TablePlan& plan = lowering.plan.tables[index];
  std::optional<Horizon> horizon;
  std::vector<Lateness> outside_key;
  const std::vector<LateFilter::Check> checks = lateness_checks(index, lowering);
  for (size_t i = 0; i < checks.size(); ++i) {
    const LateFilter::Check& check = checks[i];
    if (check.outside_key) {
      outside_key.push_back(check.lateness);
    } else if (!horizon) {
      horizon = {check.lateness.column, lowering.plan.time.table_waterlines[index][i]};
    }
  }
  Expiry expiry(lowering.waterlines, horizon, lowering.partitions);
  switch (plan.state) {
    case TableState::None: return std::make_unique<Relay>();
    case TableState::Keyed:
      return std::make_unique<KeyedTable>(
          KeyedTable::Shape{table.name, input_schema(table, plan),
                            positions_among(table.primary_key, plan), plan.append_only,
                            outside_key},
          std::move(expiry), lowering.partitions);
    case TableState::DeleteCounts:
      return std::make_unique<DeleteGuard>(input_schema(table, plan), std::move(expiry),
                                           lowering.partitions);
  }
  FRUN_UNREACHABLE();
}

}  // namespace frun
