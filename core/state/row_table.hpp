#pragma once

#include <absl/functional/function_ref.h>

#include <array>

#include "core/data/batch.hpp"
#include "core/state/hash_index.hpp"
#include "core/state/row_layout.hpp"

namespace frun {

/// Up to kBatchRows entries of a RowTable.
using Entries = std::span<std::byte* const>;

/// The entries that a RowTable has for the rows of one batch.
struct Lookup {
  size_t size = 0;
  /// kNoRow and null where there is none.
  std::array<RowId, kBatchRows> ids;
  std::array<std::byte*, kBatchRows> entries;
  /// The rows that made their entry.
  RowMask inserted;

  template <class Payload>
  Payload& payload(size_t row) const {
    return *reinterpret_cast<Payload*>(entries[row]);
  }
  std::span<std::byte* const> all() const { return {entries.data(), size}; }
};

/// Maps keys to payloads that its owner defines, a batch at a time. NULLs compare equal.
///
///     entry:  | payload, zero at first | the key, as its RowLayout encodes it |
///
/// Cost:    O(1) for each row. Probes of a large table are prefetched, slots and then entries, so
///          the cache misses of a batch overlap.
/// Threads: owned by one partition.
class RowTable {
 public:
  struct Options {
    size_t payload_size = 0;
    /// Of the payload. At most 8.
    size_t alignment = 8;
    size_t expected_rows = 0;
    /// The keys' long strings outlive the table, so need no copy.
    bool borrow_strings = false;
  };

  /// `layout` must outlive the table.
  RowTable(const RowLayout& layout, const Options& options);

  size_t size() const { return index_.size(); }
  std::byte* entry(RowId id) const { return entries_.at(id); }
  /// Holds the keys' long strings, and whatever else the owner puts there.
  StateHeap& heap() { return heap_; }

  void find(std::span<const Column> keys, size_t count, Lookup& out) const;
  void find_or_insert(std::span<const Column> keys, size_t count, Lookup& out);
  /// Adds an entry for every row, without indexing it: only its id leads to it. A table that takes
  /// rows this way takes none in the other.
  void append(std::span<const Column> keys, size_t count, Lookup& out);
  /// Returns false if the entry was erased already. It keeps its bytes until the next insertion.
  bool erase(RowId id);
  /// Erases entries that may have left the cache.
  void erase(std::span<const RowId> ids);
  /// Erases every entry for which `expired(id)`.
  template <class Expired>
  void erase_if(Expired expired) {
    RowIdSet erased(entries_.last_id());
    entries_.for_each([&](RowId id) {
      if (!expired(id)) return;
      erased.insert(id);
      discard(id);
    });
    erase_from_index(erased);
  }
  /// What reading every entry costs, in entries. A read also passes, far more quickly, over the
  /// places of those that the table once had.
  size_t scan_cost() const {
    constexpr size_t kEmptyPlacesPerEntry = 64;
    return std::max<size_t>(size(), entries_.last_id() / kEmptyPlacesPerEntry);
  }
  /// Frees an entry that was appended.
  void discard(RowId id);
  /// Erases the entries of `lookup` whose payload is back to zero.
  template <class Payload>
  void erase_zeroed(const Lookup& lookup) {
    for (size_t row = 0; row < lookup.size; ++row) {
      if (lookup.payload<Payload>(row) == Payload{}) erase(lookup.ids[row]);
    }
  }

  Column key_column(size_t field, std::span<std::byte* const> entries) const {
    return layout_->decode(field, entries, options_.payload_size);
  }
  std::vector<Column> key_columns(std::span<std::byte* const> entries) const {
    return layout_->decode(entries, options_.payload_size);
  }
  Tick key_tick(size_t field, const std::byte* entry) const {
    return layout_->tick(field, entry + options_.payload_size);
  }

  /// Every entry, in the order of memory.
  std::vector<RowId> ids() const;
  std::vector<std::byte*> entries() const;
  void for_each_batch(absl::FunctionRef<void(Entries)> visit) const;

 private:
  /// Calls `visit(row, encoded_key, hash, matches)` for each row, and stores the id it returns.
  template <class Visit>
  void probe(std::span<const Column> keys, size_t count, Lookup& out, Visit visit) const;
  /// Fills `out` with likely entries, unchecked, and starts to load them.
  void guess_entries(std::span<const uint64_t> hashes, Lookup& out) const;
  void hash_entries(std::span<const RowId> ids, uint64_t* hashes) const;
  void erase_from_index(const RowIdSet& ids);
  RowId add_entry(const std::byte* key);

  const RowLayout* layout_;
  Options options_;
  RowArena entries_;
  HashIndex index_;
  StateHeap heap_;
};

/// The keys of up to kBatchRows `entries`, whose payloads start with their weights.
Batch weighted_keys(const RowTable& table, std::span<std::byte* const> entries);
/// Adds `rows` to such a table, and erases those whose weight reaches zero.
void add_weights(RowTable& table, const Batch& rows);
/// The int64_t at `offset` in the payload of each of `entries`.
Column payload_column(Entries entries, size_t offset);

}  // namespace frun
