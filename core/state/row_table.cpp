#include "core/state/row_table.hpp"

#include <algorithm>

#include "core/data/prefetch.hpp"

namespace frun {
namespace {

/// A smaller table stays in the second-level cache.
constexpr size_t kPrefetchAboveRows = 8192;
constexpr size_t kPrefetchDistance = 16;

uint32_t index_hash(uint64_t hash) { return static_cast<uint32_t>(hash ^ hash >> 32); }

}  // namespace

RowTable::RowTable(const RowLayout& layout, const Options& options)
    : layout_(&layout),
      options_(options),
      entries_(options.payload_size + layout.size()),
      index_(options.expected_rows) {}

template <class Visit>
void RowTable::probe(std::span<const Column> keys, size_t count, Lookup& out, Visit visit) const {
  const RowLayout& layout = *layout_;
  std::byte* encoded = scratch_rows(layout, count);
  layout.encode(keys, count, encoded);
  out.size = count;
  out.inserted = {};

  layout.with_key_shape([&](const auto shape) {
    const size_t stride = shape.size();
    const size_t key_offset = options_.payload_size;
    std::array<uint32_t, kBatchRows> hashes;
    for (size_t row = 0; row < count; ++row)
      hashes[row] = index_hash(shape.hash(encoded + row * stride));
    const bool has_guesses = index_.size() > kPrefetchAboveRows;
    if (has_guesses) guess_entries({hashes.data(), count}, out);
    for (size_t row = 0; row < count; ++row) {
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
}

void RowTable::guess_entries(std::span<const uint32_t> hashes, Lookup& out) const {
  const size_t key_offset = options_.payload_size;
  for (const uint32_t hash : hashes.first(std::min(hashes.size(), kPrefetchDistance))) {
    index_.prefetch(hash);
  }
  for (size_t row = 0; row < hashes.size(); ++row) {
    index_.prefetch(hashes[std::min(row + kPrefetchDistance, hashes.size() - 1)]);
    const RowId id = index_.guess(hashes[row]);
    std::byte* guessed = entry(id);
    prefetch_line(guessed);
    prefetch_line(guessed + key_offset);
    out.ids[row] = id;
    out.entries[row] = guessed;
  }
}

void RowTable::find(std::span<const Column> keys, size_t count, Lookup& out) const {
  probe(keys, count, out, [&](size_t, const std::byte*, uint32_t hash, auto matches) {
    return index_.find(hash, matches);
  });
}

void RowTable::find_or_insert(std::span<const Column> keys, size_t count, Lookup& out) {
  probe(keys, count, out, [&](size_t row, const std::byte* key, uint32_t hash, auto matches) {
    return index_.find_or_insert(hash, matches, [&] {
      out.inserted.set(row);
      return add_entry(key);
    });
  });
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
  if (!index_.erase(index_hash(layout_->shape().hash(key)), id)) return false;
  discard(id);
  return true;
}

void RowTable::discard(RowId id) {
  if (!options_.borrow_strings) layout_->release_strings(entry(id) + options_.payload_size, heap_);
  entries_.release(id);
}

std::vector<RowId> RowTable::ids() const {
  std::vector<RowId> ids;
  ids.reserve(size());
  index_.rows(entries_.last_id()).for_each([&](RowId id) { ids.push_back(id); });
  return ids;
}

std::vector<std::byte*> RowTable::entries() const {
  std::vector<std::byte*> entries;
  entries.reserve(size());
  for (const RowId id : ids()) entries.push_back(entry(id));
  return entries;
}

void RowTable::for_each_batch(absl::FunctionRef<void(Entries)> visit) const {
  const std::vector<RowId> all = ids();
  std::array<std::byte*, kBatchRows> entries;
  for (size_t index = 0; index < batch_count(all.size()); ++index) {
    const std::span<const RowId> slice = batch_slice(std::span(all), index);
    std::ranges::transform(slice, entries.begin(), [this](RowId id) { return entry(id); });
    visit({entries.data(), slice.size()});
  }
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
    numbers.set(row, *reinterpret_cast<const int64_t*>(entries[row] + offset));
  }
  return numbers.finish(entries.size());
}

}  // namespace frun
