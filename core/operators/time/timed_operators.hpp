#pragma once

#include <deque>

#include "core/operators/exchange.hpp"
#include "core/operators/time/expiry.hpp"
#include "core/operators/time/timed_rows.hpp"

namespace frun {

/// An operator that holds rows until time passes them.
class TimedOperator : public Operator {
 public:
  void push(size_t /*port*/, const Batch& batch, const Task& task) override {
    exchange_.send(batch, columns_, task);
  }
  size_t rounds() const override { return 1; }

  void save(StateWriter write) const override;
  std::vector<size_t> saved_keys(size_t part) const override {
    return part == kRowsPart ? columns_ : std::vector<size_t>();
  }
  void restore(size_t /*part*/, size_t partition, const Batch& rows) override {
    partitions_[partition].apply(rows);
  }

 protected:
  static constexpr size_t kRowsPart = 0;

  /// `node` must outlive the operator.
  TimedOperator(const Node& node, Waterlines& waterlines, Expiry expiry, size_t partitions);

  /// The waiting input, or else a task for each partition if any has rows in the range.
  Work work_for(Tick begin, Tick end) const;

  const Node& node_;
  size_t column_;
  Waterlines& waterlines_;
  Expiry expiry_;
  std::vector<size_t> columns_;
  RowLayout layout_;
  Exchange exchange_;
  std::deque<TimedRows> partitions_;
};

/// `emit_final`: emits a row once the waterline has passed it, and the rest when time ends.
///
/// State: the rows that can still change.
/// Cost:  O(log n) for each row in the change.
class FinalRows final : public TimedOperator {
 public:
  FinalRows(const Node& node, Waterlines& waterlines, Expiry expiry, size_t partitions)
      : TimedOperator(node, waterlines, std::move(expiry), partitions) {}

  Work plan_round(size_t round) override;
  void run(size_t round, size_t partition, const Task& task) override;
  void close(size_t /*port*/) override { closed_ = true; }

 private:
  Tick bound_ = kFirstTick;
  bool closed_ = false;
};

/// Adds to each row whether its time is before a bound that follows the clock. When the bound
/// moves, only the rows that it crosses are emitted again.
///
/// State: the rows that the bound can still cross.
/// Cost:  O(log n) for each row in the change, and for each that is crossed.
class ClockComparison final : public TimedOperator {
 public:
  ClockComparison(const Node& node, Waterlines& waterlines, Expiry expiry, size_t partitions)
      : TimedOperator(node, waterlines, std::move(expiry), partitions) {}

  Work plan_round(size_t round) override;
  void run(size_t round, size_t partition, const Task& task) override;
  bool follows_clock() const override { return true; }

  void save(StateWriter write) const override;
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  /// Emits `rows` as they compare with `bound`.
  void emit_compared(Batch rows, Tick bound, const Task& task) const;

  Tick old_bound_ = kFirstTick;
  Tick bound_ = kFirstTick;
  std::optional<int64_t> time_;
  std::optional<Fault> fault_;
};

/// One row, which has the time of the step.
class ClockRow final : public Operator {
 public:
  explicit ClockRow(const Waterlines& waterlines) : waterlines_(waterlines) {}

  void push(size_t /*port*/, const Batch& /*batch*/, const Task& /*task*/) override {}
  size_t rounds() const override { return 1; }
  Work plan_round(size_t /*round*/) override { return {time_ == waterlines_.now() ? 0U : 1U}; }
  void run(size_t round, size_t index, const Task& task) override;
  bool follows_clock() const override { return true; }

  void save(StateWriter write) const override {
    if (time_) write(0, single_row({*time_}));
  }
  void restore(size_t /*part*/, size_t /*partition*/, const Batch& rows) override {
    time_ = rows.columns[0].view<int64_t>()[0];
  }

 private:
  const Waterlines& waterlines_;
  std::optional<int64_t> time_;
};

}  // namespace frun
