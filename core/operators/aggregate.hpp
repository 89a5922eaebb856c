#pragma once

#include "core/operators/exchange.hpp"
#include "core/operators/group_accumulators.hpp"
#include "core/operators/time/expiry.hpp"
#include "core/operators/touched_entries.hpp"

namespace frun {

class BatchGroups;

/// Incremental GROUP BY, and DISTINCT as the case with no calls.
///
/// Accumulators change in place. The first time that a step touches a group, its row is computed;
/// at the end it is computed again, and if the two differ, the first is deleted and the second
/// inserted. So the output is consolidated. With no keys, the one group always has a row.
///
/// Where a batch has many rows for each group, the task that pushes it combines them first, and
/// only partial states cross the exchange. That also spreads a hot key's work over all workers.
///
/// State: one entry for each group, until a waterline passes its key.
/// Cost:  O(rows in the change), times O(log group size) for calls that keep their values, plus the
///        size of the results of the groups that change.
class Aggregate final : public Operator {
 public:
  /// `input` and `calls` must outlive the operator.
  Aggregate(const Node& input, std::vector<size_t> keys, const std::vector<AggregateCall>& calls,
            bool always_has_row, Expiry expiry, size_t partitions);

  /// Takes what `summarize` has made, here or in another process.
  static constexpr size_t kSummaryPort = 1;

  /// The batch's groups, as their keys and their states in bytes, if that halves its size. The
  /// calls must not keep their values. Any task may call it.
  std::optional<Batch> summarize(const Batch& batch) const;
  /// Between steps. While its first input is on its way, the one group gets no row.
  void await_input(bool awaits) { awaits_input_ = awaits; }

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t /*part*/) const override { return partial_keys_; }
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  struct PartialStates;

  /// The states of a batch's groups.
  std::shared_ptr<PartialStates> fold_groups(const Batch& batch, const BatchGroups& groups) const;
  /// `keys` has a row for each of the states.
  void send_partials(Batch keys, const std::shared_ptr<PartialStates>& states, const Task& task);
  /// Sends the batch on as partial states, if it has few enough groups.
  bool combine(const Batch& batch, const Task& task);
  /// Calls `apply` with each batch and the groups of its rows, once those are among `touched`.
  void fold(const Exchange::Parcels& parcels, std::span<const size_t> keys, RowTable& groups,
            std::vector<TouchedEntries>& touched, const Task& task,
            absl::FunctionRef<void(const Batch&, Entries)> apply) const;
  RowVersions versions(const TouchedEntries& touched, const RowTable& groups, int64_t weight,
                       const Task& task) const;

  std::vector<size_t> keys_;
  /// Where a batch of partial states has its keys.
  std::vector<size_t> partial_keys_;
  RowLayout key_layout_;
  GroupAccumulators accumulators_;
  Expiry expiry_;
  Exchange rows_;
  /// The keys, then a column of pointers to the states.
  Exchange partials_;
  std::vector<RowTable> partitions_;
  /// The one group still has to get its row.
  bool needs_seed_;
  bool awaits_input_ = false;
  /// For how many more steps combining is not tried, since it did not pay.
  int combine_backoff_ = 0;
};

}  // namespace frun
