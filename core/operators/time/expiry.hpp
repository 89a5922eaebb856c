#pragma once

#include "core/data/column_list.hpp"
#include "core/operators/time/waterlines.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// Tells an operator when to sweep its state for rows behind a Horizon, and up to where.
///
/// A sweep reads all of a partition's state. It is due once the waterline has moved, and as many
/// rows have come as the last sweep kept. So it costs O(1) for each row, and the state is at most
/// twice what is needed, plus one step. After a burst, a small share of the peak counts as kept.
class Expiry {
 public:
  /// Without a horizon, no sweep is ever due.
  Expiry(Waterlines& waterlines, std::optional<Horizon> horizon, size_t partitions)
      : waterlines_(horizon ? &waterlines : nullptr),
        horizon_(horizon.value_or(Horizon())),
        paces_(partitions) {}

  explicit operator bool() const { return waterlines_ != nullptr; }
  size_t column() const { return horizon_.column; }
  Tick bound() const { return bound_; }

  /// Called when the operator plans its round.
  void plan() {
    if (waterlines_ != nullptr) bound_ = waterlines_->at(horizon_.waterline);
  }

  /// The rows of `batch` that no later step needs.
  RowMask expired_rows(const Batch& batch) const {
    return waterlines_ == nullptr ? RowMask()
                                  : rows_before(batch.columns[horizon_.column], batch.size, bound_);
  }

  /// Called by a partition that has applied `rows`. If a sweep is due, calls `sweep()`, which gives
  /// how many rows it kept.
  template <class Sweep>
  void after(size_t partition, size_t rows, Sweep sweep) {
    if (waterlines_ == nullptr) return;
    Pace& pace = paces_[partition];
    pace.rows_since += rows;
    if (pace.swept_to == bound_ || pace.rows_since < pace.kept) return;
    pace = {bound_, sweep(), 0};
  }

  /// The usual sweep, of a table whose key is the input's columns `keys`. Calls `destroy(id)` for
  /// each entry that it erases.
  template <class Destroy>
  void sweep_keys(size_t partition, size_t rows, RowTable& table, std::span<const size_t> keys,
                  Destroy destroy) {
    after(partition, rows, [&] {
      const size_t field = position_of(horizon_.column, keys);
      table.erase_if([&](RowId id) {
        const bool expired = table.key_tick(field, table.entry(id)) < bound_;
        if (expired) destroy(id);
        return expired;
      });
      return table.scan_cost();
    });
  }

 private:
  struct Pace {
    Tick swept_to = kFirstTick;
    size_t kept = 0;
    size_t rows_since = 0;
  };

  Waterlines* waterlines_ = nullptr;
  Horizon horizon_;
  Tick bound_ = kFirstTick;
  std::vector<Pace> paces_;
};

}  // namespace frun
