#pragma once

#include <map>

#include "core/operators/mailbox.hpp"
#include "core/operators/operator.hpp"
#include "core/operators/time/lane_clock.hpp"
#include "core/operators/time/waterlines.hpp"

namespace frun {

/// Enforces LATENESS: rejects late rows, and advances the columns' waterlines.
///
/// A row is late if one of its times is behind the waterline, or further behind the latest time of
/// its lane than the lateness allows. The waterline follows the slowest lane that is not idle, and
/// if all are, the fastest.
///
/// Rows are judged in input order while the round is planned, and then emitted by many tasks. The
/// task that pushes a batch sums up its times, which mostly lets the batch be judged whole.
///
/// State: two times for each lane and column.
/// Cost:  O(rows in the change).
class LateFilter final : public Operator {
 public:
  struct Check {
    /// Its `column` is one of `Shape::schema`.
    Lateness lateness;
    size_t source = 0;
    /// It is a column of a keyed table, outside the key. A delete has no such value, and the
    /// table must judge the row that is replaced, so gets one more column: each row's threshold.
    bool outside_key = false;
  };
  struct Shape {
    /// The table's or the view's.
    std::string name;
    Schema schema;
    std::vector<Check> checks;
    /// Batches come with DecodedBatch's `records` after the schema's columns.
    bool has_records = false;
    /// Whether to pass that column on.
    bool keeps_records = false;
    /// The table whose reading tasks push the rows. Without one, they are all of one lane.
    std::optional<size_t> table;
    /// Rows may come and go within a step, so only the waterline before the step may judge them.
    bool unordered = false;
  };

  LateFilter(Shape shape, Waterlines& waterlines);

  const Shape& shape() const { return shape_; }
  /// Called before a step, with every lane of the table that is not idle.
  void set_active_lanes(const std::vector<Lane>& lanes) { active_ = lanes; }
  /// That of its own lanes.
  LaneVote vote(size_t check) const;
  /// Called before a step. While its own lanes are idle, the waterline follows the other replicas.
  void set_others_vote(size_t check, const LaneVote& vote) { others_[check] = vote; }
  /// The latest time of the first column in the slowest lane of an input.
  EventTime event_time(size_t input) const;

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t round) override;
  void run(size_t round, size_t index, const Task& task) override;
  void close(size_t /*port*/) override { closed_ = true; }

  void save(StateWriter write) const override;
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  struct LateRow {
    RowIndex row;
    size_t check;
    Tick threshold;
  };
  struct Judged {
    Batch batch;
    Lane lane;
    /// For each check, where every row inserts a plain time.
    std::vector<std::optional<TimeSpread>> spreads;
    RowMask late;
    std::vector<LateRow> reasons;
  };

  void judge(Judged& rows, size_t check, LaneClock& clock) const;
  void advance_waterline(size_t check);
  void reject(const Judged& rows, const LateRow& late, const Task& task) const;

  Shape shape_;
  Waterlines& waterlines_;
  std::vector<Tolerance> tolerances_;
  /// For each lane, a clock for each check.
  std::map<Lane, std::vector<LaneClock>> clocks_;
  std::vector<Lane> active_;
  std::vector<LaneVote> others_;
  Mailbox<Judged> waiting_;
  std::vector<Mailbox<Judged>::Parcel> judged_;
  /// Where each task's parcels start in `judged_`, and then its size.
  std::vector<size_t> task_starts_;
  bool closed_ = false;
};

/// Why a row is late, for the rejects.
std::string late_reason(const Field& field, const Lateness& lateness, Tick time, Tick threshold);

}  // namespace frun
