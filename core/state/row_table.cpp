#include "core/state/row_table.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/data/prefetch.hpp"

namespace frun {
namespace {

/// A smaller table stays in the second-level cache.
constexpr size_t kPrefetchAboveRows = 8192;
constexpr size_t kPrefetchDistance = 16;

size_t entry_size(const RowLayout& layout, const RowTable::Options& options) {
  const size_t size = options.payload_size + layout.size();
  return size + -size % options.alignment;
}

}  // namespace

RowTable::RowTable(const RowLayout& layout, const Options& options)
    : layout_(&layout),
      options_(options),
      entries_(entry_size(layout, options)),
      index_(options.expected_rows) {}

template <class Visit>
void RowTable::probe(std::span<const Column> keys, size_t count, Lookup& out, Visit visit) const {
  out.size = count;
  out.inserted = {};
  const RowLayout& layout = *layout_;
  // Without a key, all rows have one entry.
  if (layout.field_count() == 0) count = std::min<size_t>(count, 1);
  std::byte* encoded = scratch_rows(layout, count);
  layout.encode(keys, count, encoded);

  layout.with_key_shape([&](const auto shape) {
    const size_t stride = shape.size();
    const size_t key_offset = options_.payload_size;
    std::array<uint64_t, kBatchRows> hashes;
    for (size_t row = 0; row < count; ++row) {
      shape.prefetch_strings(encoded + std::min(row + kPrefetchDistance, count - 1) * stride);
      hashes[row] = shape.hash(encoded + row * stride);
    }
    const bool has_guesses = index_.size() > kPrefetchAboveRows;
    if (has_guesses) guess_entries({hashes.data(), count}, out);
    for (size_t row = 0; row < count; ++row) {
      if (has_guesses) {
        shape.prefetch_strings(out.entries[std::min(row + kPrefetchDistance, count - 1)] +
                               key_offset);
      }
      const std::byte* key = encoded + row * stride;
      const auto matches = [&](RowId id) { return shape.equal(key, entry(id) + key_offset); };
      if (has_guesses && out.ids[row] != kNoRow &&
          shape.equal(key, out.entries[row] + key_offset)) {
        continue;
      }
      const RowId id = visit(row, key, hashes[row], matches);
      out.ids[row] = id;
      out.entries[row] = id == kNoRow ? nullptr : entry(id);
    }
  });
  if (count == out.size) return;
  std::fill(out.ids.begin() + count, out.ids.begin() + out.size, out.ids[0]);
  std::fill(out.entries.begin() + count, out.entries.begin() + out.size, out.entries[0]);
}

void RowTable::guess_entries(std::span<const uint64_t> hashes, Lookup& out) const {
  const size_t key_end = options_.payload_size + std::min(layout_->size(), kCacheLine) - 1;
  for (const uint64_t hash : hashes.first(std::min(hashes.size(), kPrefetchDistance))) {
    index_.prefetch(hash);
  }
  for (size_t row = 0; row < hashes.size(); ++row) {
    index_.prefetch(hashes[std::min(row + kPrefetchDistance, hashes.size() - 1)]);
    const RowId id = index_.guess(hashes[row]);
    std::byte* guessed = entry(id);
    prefetch_line(guessed);
    prefetch_line(guessed + options_.payload_size);
    prefetch_line(guessed + key_end);
    out.ids[row] = id;
    out.entries[row] = guessed;
  }
}

void RowTable::find(std::span<const Column> keys, size_t count, Lookup& out) const {
  probe(keys, count, out, [&](size_t, const std::byte*, uint64_t hash, auto matches) {
    return index_.find(hash, matches);
  });
}

void RowTable::find_or_insert(std::span<const Column> keys, size_t count, Lookup& out) {
  const auto hasher = std::bind_front(&RowTable::hash_entries, this);
  probe(keys, count, out, [&](size_t row, const std::byte* key, uint64_t hash, auto matches) {
    RowId id = index_.find(hash, matches);
    if (id != kNoRow) return id;
    out.inserted.set(row);
    id = add_entry(key);
    index_.insert(hash, id, hasher);
    return id;
  });
}

void RowTable::hash_entries(std::span<const RowId> ids, uint64_t* hashes) const {
  layout_->with_key_shape([&](const auto shape) {
    std::array<const std::byte*, HashIndex::kHashedRows> keys;
    for (size_t i = 0; i < ids.size(); ++i) {
      keys[i] = entry(ids[i]) + options_.payload_size;
      prefetch_line(keys[i]);
      prefetch_line(keys[i] + shape.size() - 1);
    }
    for (size_t i = 0; i < ids.size(); ++i) shape.prefetch_strings(keys[i]);
    for (size_t i = 0; i < ids.size(); ++i) hashes[i] = shape.hash(keys[i]);
  });
}

void RowTable::erase_from_index(const RowIdSet& ids) {
  index_.erase_all(ids, std::bind_front(&RowTable::hash_entries, this));
}

void RowTable::append(std::span<const Column> keys, size_t count, Lookup& out) {
  std::byte* encoded = scratch_rows(*layout_, count);
  layout_->encode(keys, count, encoded);
  out.size = count;
  out.inserted = RowMask::first(count);
  for (size_t row = 0; row < count; ++row) {
    out.ids[row] = add_entry(encoded + row * layout_->size());
    out.entries[row] = entry(out.ids[row]);
  }
}

bool RowTable::erase(RowId id) {
  std::byte* key = entry(id) + options_.payload_size;
  if (!index_.erase(layout_->shape().hash(key), id)) return false;
  discard(id);
  return true;
}

void RowTable::erase(std::span<const RowId> ids) {
  index_.erase(ids, std::bind_front(&RowTable::hash_entries, this));
  for (const RowId id : ids) discard(id);
}

void RowTable::discard(RowId id) {
  if (!options_.borrow_strings) layout_->release_strings(entry(id) + options_.payload_size, heap_);
  entries_.release(id);
}

std::vector<RowId> RowTable::ids() const {
  std::vector<RowId> ids;
  ids.reserve(size());
  entries_.for_each([&](RowId id) { ids.push_back(id); });
  return ids;
}

std::vector<std::byte*> RowTable::entries() const {
  std::vector<std::byte*> entries;
  entries.reserve(size());
  entries_.for_each([&](RowId id) { entries.push_back(entry(id)); });
  return entries;
}

void RowTable::for_each_batch(absl::FunctionRef<void(Entries)> visit) const {
  std::array<std::byte*, kBatchRows> entries;
  size_t count = 0;
  entries_.for_each([&](RowId id) {
    entries[count++] = entry(id);
    if (count == kBatchRows) visit({entries.data(), std::exchange(count, 0)});
  });
  if (count != 0) visit({entries.data(), count});
}

RowId RowTable::add_entry(const std::byte* key) {
  const RowId id = entries_.allocate();
  std::byte* bytes = entry(id);
  std::memset(bytes, 0, options_.payload_size);
  std::memcpy(bytes + options_.payload_size, key, layout_->size());
  if (!options_.borrow_strings) layout_->keep_strings(bytes + options_.payload_size, heap_);
  return id;
}

Batch weighted_keys(const RowTable& table, std::span<std::byte* const> entries) {
  return {entries.size(), table.key_columns(entries), payload_column(entries, 0)};
}

void add_weights(RowTable& table, const Batch& rows) {
  Lookup lookup;
  table.find_or_insert(rows.columns, rows.size, lookup);
  const ColumnView<int64_t> weights = rows.weights.view<int64_t>();
  for (size_t row = 0; row < rows.size; ++row) lookup.payload<int64_t>(row) += weights[row];
  table.erase_zeroed<int64_t>(lookup);
}

Column payload_column(Entries entries, size_t offset) {
  ColumnBuilder numbers(Physical::Int64, entries.size());
  for (size_t row = 0; row < entries.size(); ++row) {
    numbers.set(row, load_unaligned<int64_t>(entries[row] + offset));
  }
  return numbers.finish(entries.size());
}

}  // namespace frun
