#include "core/operators/windows/first_row.hpp"

namespace frun {
namespace {

/// The encoded row follows it.
struct alignas(8) FirstRowHeader {
  /// If so, the row's long strings still point into the step's batches.
  bool replaced;
};

std::byte* kept_row(std::byte* group) { return group + sizeof(FirstRowHeader); }

}  // namespace

bool FirstRow::runs(const Node& node) {
  const auto& top = std::get<TopNNode>(node.op);
  return node.inputs[0]->properties.append_only && !top.window.partition.empty() &&
         top.ranking == WindowKind::RowNumber && top.offset == 0 && top.limit == 1;
}

FirstRow::FirstRow(const Node& node, Expiry expiry, size_t partitions)
    : SortedOperator({node.inputs[0]->schema, std::get<TopNNode>(node.op).window},
                     std::move(expiry), partitions),
      with_rank_(std::get<TopNNode>(node.op).with_rank) {
  for (size_t i = 0; i < partitions; ++i) {
    partitions_.push_back(
        {RowTable(shape_.key_layout(), {sizeof(FirstRowHeader) + shape_.layout().size()})});
  }
}

void FirstRow::run(size_t /*round*/, size_t partition, const Task& task) {
  const SortLayout& layout = shape_.layout();
  RowTable& table = partitions_[partition].groups;
  SharedStrings& strings = partitions_[partition].strings;
  table.heap().reclaim(task.step);
  strings.reclaim(task.step);
  const size_t changes = exchange_.waiting_rows(partition);
  const Exchange::Parcels parcels = exchange_.take(partition);
  Replaced replaced;
  for (const auto& [order, batch] : parcels) offer(batch, table, replaced);

  std::array<const std::byte*, kBatchRows> rows;
  for (size_t index = 0; index < batch_count(replaced.old_groups.size()); ++index) {
    const auto groups = batch_slice(std::span(replaced.old_groups), index);
    for (size_t i = 0; i < groups.size(); ++i) {
      rows[i] = replaced.old_rows.data() + (index * kBatchRows + i) * layout.size();
      layout.release_strings(rows[i], strings);
    }
    emit_rows(table, groups, {rows.data(), groups.size()}, -1, task);
  }
  for (size_t index = 0; index < batch_count(replaced.groups.size()); ++index) {
    const auto groups = batch_slice(std::span(replaced.groups), index);
    for (size_t i = 0; i < groups.size(); ++i) {
      reinterpret_cast<FirstRowHeader*>(groups[i])->replaced = false;
      layout.keep_strings(kept_row(groups[i]), strings);
      rows[i] = kept_row(groups[i]);
    }
    emit_rows(table, groups, {rows.data(), groups.size()}, 1, task);
  }
  expiry_.sweep_keys(partition, changes, table, shape_.keys(),
                     [&](RowId id) { layout.release_strings(kept_row(table.entry(id)), strings); });
}

void FirstRow::offer(const Batch& batch, RowTable& groups, Replaced& replaced) const {
  const SortLayout& layout = shape_.layout();
  const size_t size = layout.size();
  Lookup lookup;
  groups.find_or_insert(batch.project(shape_.keys()).columns, batch.size, lookup);
  const auto encoded = std::make_unique_for_overwrite<std::byte[]>(batch.size * size);
  layout.encode(batch, encoded.get());
  for (size_t i = 0; i < batch.size; ++i) {
    const std::byte* row = encoded.get() + i * size;
    std::byte* kept = kept_row(lookup.entries[i]);
    const bool is_new = lookup.inserted.test(i);
    if (!is_new && layout.compare(row, kept) >= 0) continue;
    if (!std::exchange(lookup.payload<FirstRowHeader>(i).replaced, true)) {
      replaced.groups.push_back(lookup.entries[i]);
      if (!is_new) {
        replaced.old_groups.push_back(lookup.entries[i]);
        replaced.old_rows.insert(replaced.old_rows.end(), kept, kept + size);
      }
    }
    std::memcpy(kept, row, size);
  }
}

void FirstRow::emit_rows(const RowTable& table, std::span<std::byte* const> groups,
                         std::span<const std::byte* const> rows, int64_t weight,
                         const Task& task) const {
  Batch batch{rows.size(), shape_.decode(table, groups, rows),
              Column::constant(Physical::Int64, weight)};
  if (with_rank_) batch.columns.push_back(Column::constant(Physical::Int64, int64_t{1}));
  emit(batch, task);
}

void FirstRow::save(StateWriter write) const {
  std::array<const std::byte*, kBatchRows> rows;
  for (const Partition& partition : partitions_) {
    const RowTable& table = partition.groups;
    table.for_each_batch([&](Entries groups) {
      std::ranges::transform(groups, rows.begin(), kept_row);
      write(0, {groups.size(), shape_.decode(table, groups, {rows.data(), groups.size()})});
    });
  }
}

void FirstRow::restore(size_t /*part*/, size_t partition, const Batch& rows) {
  RowTable& table = partitions_[partition].groups;
  SharedStrings& strings = partitions_[partition].strings;
  Replaced replaced;
  offer(rows, table, replaced);
  for (std::byte* group : replaced.groups) {
    reinterpret_cast<FirstRowHeader*>(group)->replaced = false;
    shape_.layout().keep_strings(kept_row(group), strings);
  }
}

}  // namespace frun
