#include "core/state/row_chains.hpp"

#include <algorithm>

#include "core/data/prefetch.hpp"

namespace frun {
namespace {

Schema with_key_id(Schema values) {
  values.push_back({.type = {TypeId::Integer}, .nullable = false});
  return values;
}

}  // namespace

RowChains::Shape::Shape(Schema values, bool append_only, bool annotated)
    : append_only(append_only),
      annotated(annotated),
      annotation_offset(kPreviousOffset + (append_only ? 0 : sizeof(RowId))),
      layout(append_only ? values : with_key_id(std::move(values)), {.opaque = append_only}) {}

RowChains::RowChains(const Shape& shape, size_t head_offset)
    : shape_(&shape),
      head_offset_(head_offset),
      rows_(shape.layout,
            {.payload_size = shape.annotation_offset + (shape.annotated ? sizeof(int64_t) : 0),
             .alignment = 1}) {}

void RowChains::apply(Batch values, const Lookup& keys, const int64_t* annotations) {
  const bool append_only = shape_->append_only;
  Lookup stored;
  if (append_only) {
    rows_.append(values.columns, values.size, stored);
  } else {
    ColumnBuilder key_ids(Physical::Int64, values.size);
    std::copy_n(keys.ids.begin(), values.size, key_ids.values<int64_t>());
    values.columns.push_back(key_ids.finish(values.size));
    rows_.find_or_insert(values.columns, values.size, stored);
  }

  stored.inserted.for_each([&](size_t i) {
    RowId& first = head(keys, i);
    store_unaligned(stored.entries[i] + kNextOffset, first);
    set_previous(first, stored.ids[i]);
    if (shape_->annotated) annotate(stored.entries[i], annotations[i]);
    first = stored.ids[i];
  });
  const ColumnView<int64_t> weights = values.weights.view<int64_t>();
  for (size_t i = 0; i < values.size; ++i) weights_.add(stored.entries[i], weights[i]);
  if (append_only) return;

  for (size_t i = 0; i < values.size; ++i) {
    const std::byte* gone = stored.entries[i];
    if (weight(gone) != 0 || !rows_.erase(stored.ids[i])) continue;
    const auto previous = load_unaligned<RowId>(gone + kPreviousOffset);
    std::byte* link =
        previous == kNoRow ? keys.entries[i] + head_offset_ : entry(previous) + kNextOffset;
    store_unaligned(link, next(gone));
    set_previous(next(gone), previous);
  }
}

void RowChains::free(RowId id) {
  weights_.set(entry(id), 0);
  if (shape_->append_only) {
    rows_.discard(id);
  } else {
    rows_.erase(id);
  }
}

void RowChains::prefetch(Entries keys) const {
  constexpr size_t kDepth = 6;
  std::array<RowId, kBatchRows> ids;
  std::ranges::transform(keys, ids.begin(), [this](const std::byte* key) { return head(key); });
  for (size_t depth = 0, count = keys.size(); depth < kDepth; ++depth) {
    count = std::remove(ids.begin(), ids.begin() + count, kNoRow) - ids.begin();
    for (size_t i = 0; i < count; ++i) prefetch_line(entry(ids[i]));
    for (size_t i = 0; i < count; ++i) ids[i] = next(entry(ids[i]));
  }
}

void RowChains::list(const RowTable& keys, absl::FunctionRef<void(const Batch&)> visit) const {
  std::vector<std::byte*> owners;
  std::vector<std::byte*> entries;
  const auto flush = [&] {
    Batch batch{entries.size(), keys.key_columns(owners), weights(entries)};
    for (size_t value = 0; value < value_count(); ++value) {
      batch.columns.push_back(column(value, entries));
    }
    if (shape_->annotated) {
      batch.columns.push_back(payload_column(entries, shape_->annotation_offset));
    }
    visit(batch);
    owners.clear();
    entries.clear();
  };
  keys.for_each_batch([&](Entries some_keys) {
    prefetch(some_keys);
    for (std::byte* key : some_keys) {
      for (RowId id = head(key); id != kNoRow; id = next(entry(id))) {
        owners.push_back(key);
        entries.push_back(entry(id));
        if (entries.size() == kBatchRows) flush();
      }
    }
  });
  if (!entries.empty()) flush();
}

void RowChains::add_listed(const Batch& rows, RowTable& keys, Lookup& found) {
  keys.find_or_insert(rows.columns, rows.size, found);
  const auto end = rows.columns.end() - (shape_->annotated ? 1 : 0);
  apply({rows.size, {end - static_cast<ptrdiff_t>(value_count()), end}, rows.weights}, found,
        shape_->annotated ? end->values<int64_t>() : nullptr);
}

}  // namespace frun
