#include "core/operators/windows/sorted_groups.hpp"

#include "core/data/prefetch.hpp"

namespace frun {

SortedGroups::SortedGroups(const SortedShape& shape, Admission admission)
    : shape_(&shape),
      admission_(admission),
      table_(shape.key_layout(), {sizeof(Group)}),
      index_(shape.format()) {}

GroupChange SortedGroups::apply(Group& group, std::span<RowChange> changes) {
  const OrderedRows before = rows_of(group);
  const OrderedRows after =
      index_.apply(group.root, consolidate_changes(shape_->layout(), changes));
  return {group.entry(), before, after, index_.edits()};
}

GroupChange SortedGroups::drop(Group& group, std::span<const PositionRange> ranges) {
  deletes_.clear();
  RowCursor cursor(rows_of(group));
  for (const PositionRange& range : ranges) {
    cursor.for_each(range, [&](const std::byte* row, int64_t copies) {
      deletes_.push_back({shape_->layout().prefix(row), row, -copies});
    });
  }
  return apply(group, deletes_);
}

SortedGroups::ChangesByGroup SortedGroups::split(const Exchange::Parcels& parcels, uint64_t step) {
  table_.heap().reclaim(step);
  index_.reclaim(step);
  const SortLayout& layout = shape_->layout();
  size_t total = 0;
  for (const auto& parcel : parcels) total += parcel.item.size;

  ChangesByGroup changes{std::make_unique_for_overwrite<std::byte[]>(total * layout.size())};
  std::vector<uint32_t> row_turns;
  changes.rows.reserve(total);
  row_turns.reserve(total);
  std::byte* row = changes.encoded.get();
  Lookup lookup;
  for (const auto& [order, batch] : parcels) {
    table_.find_or_insert(batch.project(shape_->keys()).columns, batch.size, lookup);
    layout.encode(batch, row);
    const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
    for (size_t i = 0; i < batch.size; ++i) prefetch_line(lookup.payload<Group>(i).root.bookmark);
    for (size_t i = 0; i < batch.size; ++i, row += layout.size()) {
      auto& group = lookup.payload<Group>(i);
      if (!admits(layout, admission_, group.root.bookmark, row)) continue;
      if (group.turn == 0) {
        changes.turns.push_back({&group, lookup.ids[i], 0});
        group.turn = changes.turns.size();
      }
      ++changes.turns[group.turn - 1].end;
      row_turns.push_back(group.turn - 1);
      changes.rows.push_back({layout.prefix(row), row, weights[i]});
    }
  }
  if (changes.turns.size() == 1 || changes.turns.size() == changes.rows.size()) {
    size_t end = 0;
    for (Turn& turn : changes.turns) turn.end = end += turn.end;
    return changes;
  }

  // A counting sort, in which each `end` moves from the group's first change to past its last.
  size_t begin = 0;
  for (Turn& turn : changes.turns) begin += std::exchange(turn.end, begin);
  std::vector<RowChange> grouped(changes.rows.size());
  for (size_t i = 0; i < grouped.size(); ++i) {
    grouped[changes.turns[row_turns[i]].end++] = changes.rows[i];
  }
  changes.rows = std::move(grouped);
  return changes;
}

void SortedGroups::prefetch(std::span<const Turn> turns, std::span<const RowChange> changes) const {
  constexpr size_t kDistance = 8;
  constexpr size_t kRootBytes = 384;
  constexpr size_t kMaxChanges = 16;
  if (turns.size() > 2 * kDistance) prefetch_line(turns[2 * kDistance].group);
  if (turns.size() > kDistance && turns[kDistance].group->root.node != nullptr) {
    prefetch_bytes(turns[kDistance].group->root.node, kRootBytes);
  }
  if (turns.size() <= 2) return;
  for (size_t i = turns[1].end; i < std::min(turns[2].end, turns[1].end + kMaxChanges); ++i) {
    shape_->layout().prefetch_strings(changes[i].row);
  }
}

void SortedGroups::save(StateWriter write) const {
  std::vector<std::byte*> groups;
  std::vector<const std::byte*> rows;
  std::vector<int64_t> weights;
  const auto flush = [&] {
    write(0, {rows.size(), shape_->decode(table_, groups, rows), int64_column(weights)});
    groups.clear();
    rows.clear();
    weights.clear();
  };
  for (std::byte* group : table_.entries()) {
    const OrderedRows ordered = rows_of(*reinterpret_cast<Group*>(group));
    RowCursor(ordered).for_each({0, ordered.size()}, [&](const std::byte* row, int64_t copies) {
      groups.push_back(group);
      rows.push_back(row);
      weights.push_back(copies);
      if (rows.size() == kBatchRows) flush();
    });
  }
  if (!rows.empty()) flush();
}

void SortedGroups::restore(const Batch& rows,
                           absl::FunctionRef<void(Group&, const OrderedRows&)> restored) {
  const auto visit = [&](Group& group, std::span<RowChange> changes) {
    restored(group, apply(group, changes).after);
  };
  update({{0, rows}}, 0, visit, [] {});
}

}  // namespace frun
