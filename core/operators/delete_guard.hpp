#pragma once

#include <unordered_map>

#include "core/operators/exchange.hpp"
#include "core/operators/time/expiry.hpp"
#include "core/state/row_table.hpp"
#include "core/state/small_counts.hpp"

namespace frun {

/// Stands at a keyless table, and makes a delete that comes before its row wait for it, so that
/// no operator ends a step with a negative count. A row with count c and change d is emitted with
/// the weight
///
///     max(c + d, 0) - max(c, 0)
///
/// Only fingerprints cross the exchange. The first round counts them and corrects the weights in
/// place, and the second emits the batches in input order. Deletes that still wait when the input
/// closes, or when a waterline passes them, are rejected.
///
/// Batches come with one more column: DecodedBatch's `records`.
///
/// State: a count for each distinct row's 128-bit fingerprint, and the records of waiting deletes.
/// Cost:  O(rows in the change).
class DeleteGuard final : public Operator {
 public:
  DeleteGuard(const Schema& schema, Expiry expiry, size_t partitions);

  /// Between steps: no more deletes will come, so unless one waits, nothing need be counted.
  void stand_down();
  bool has_stood_down() const { return partitions_.empty(); }

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 2; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t index, const Task& task) override;
  void close(size_t /*port*/) override { closed_ = true; }

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t part) const override;
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  struct HeldBatch {
    Batch batch;
    ColumnBuilder weights;
  };
  struct WaitingDelete {
    Reject record;
    int64_t copies;
    /// Counts up within the partition.
    uint64_t arrival;
  };
  using WaitingDeletes = std::unordered_map<RowId, std::vector<WaitingDelete>>;
  struct Partition {
    /// The payload of a fingerprint is its count.
    RowTable rows;
    SmallCounts counts;
    WaitingDeletes waiting;
    uint64_t arrivals = 0;
    /// No delete that waits has an earlier time.
    Tick earliest_waiting = kLastTick;
  };

  void count(const Batch& fingerprints, size_t piece, Partition& partition, const Task& task) const;
  void begin_waiting(RowId id, Reject record, int64_t copies, Partition& partition) const;
  /// Unlike a sweep, it is never put off, so the step that rejects a delete follows from the input.
  WaitingDeletes take_overdue(Partition& partition) const;
  static void save_waiting(const Partition& partition, StateWriter write);
  static void end_waiting(RowId id, int64_t copies, Partition& partition);
  static void reject_waiting(WaitingDeletes&& waiting, const Task& task);
  void emit_held(HeldBatch& held, const Task& task) const;

  std::vector<size_t> columns_;
  RowLayout row_layout_;
  Expiry expiry_;
  /// With the time, if rows expire.
  RowLayout fingerprint_layout_;
  /// Each row's fingerprint, time, record, and the address of its weight in `held_`.
  Exchange exchange_;
  Mailbox<HeldBatch> held_;
  std::vector<Mailbox<HeldBatch>::Parcel> emitting_;
  std::vector<Partition> partitions_;
  bool closed_ = false;
};

}  // namespace frun
