#pragma once

#include <vector>

#include "core/operators/row_versions.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// Up to one batch of the entries that a step has changed, with the rows that they held before.
struct TouchedEntries {
  std::vector<RowId> ids;
  std::vector<std::byte*> entries;
  RowVersions before;

  /// The entries of `lookup` whose `Payload::touched` is not yet set. Sets it.
  template <class Payload>
  static TouchedEntries claim(const Lookup& lookup) {
    std::array<RowIndex, kBatchRows> rows;
    size_t count = 0;
    for (size_t row = 0; row < lookup.size; ++row) {
      auto& payload = lookup.payload<Payload>(row);
      rows[count] = static_cast<RowIndex>(row);
      count += payload.touched ? 0 : 1;
      payload.touched = true;
    }
    TouchedEntries claimed{std::vector<RowId>(count), std::vector<std::byte*>(count)};
    for (size_t i = 0; i < count; ++i) {
      claimed.ids[i] = lookup.ids[rows[i]];
      claimed.entries[i] = lookup.entries[rows[i]];
    }
    return claimed;
  }

  template <class Payload>
  Payload& payload(size_t index) const {
    return *reinterpret_cast<Payload*>(entries[index]);
  }

  /// The entries whose `Payload::has_row()`.
  template <class Payload>
  RowMask with_row() const {
    return RowMask::where(entries.size(),
                          [this](size_t i) { return payload<Payload>(i).has_row(); });
  }

  /// Ends the step for these entries: clears `touched`, and erases those that have no row, after
  /// calling `destroy` with their index.
  template <class Payload, class Destroy>
  void release(RowTable& table, Destroy destroy) const {
    std::array<RowId, kBatchRows> empty;
    size_t count = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
      payload<Payload>(i).touched = false;
      if (payload<Payload>(i).has_row()) continue;
      destroy(i);
      empty[count++] = ids[i];
    }
    table.erase({empty.data(), count});
  }
};

}  // namespace frun
