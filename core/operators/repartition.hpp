#pragma once

#include <string>

#include "core/operators/exchange.hpp"
#include "core/plan/node.hpp"

namespace frun {

class Aggregate;

/// Rows on their way to a replica. As bytes, it is its `traits` and then a packed batch.
struct RowBlock {
  enum Trait : uint8_t {
    IsSummary = 1,  ///< From Aggregate::summarize.
    IgnoresConflicts = 2,
    StartsMidway = 4,
  };

  uint8_t traits = 0;
  Batch rows;

  static RowBlock unpack(std::string bytes);
};

/// Packs a step's rows into blocks, for the replicas that they must go to. It emits nothing.
///
/// Which replica owns a key is part of the stored format, since state stays where it is.
///
/// State: none, once the blocks are taken.
/// Cost:  O(rows in the change).
class Repartition final : public Operator {
 public:
  struct Shape {
    RepartitionNode::Route route = RepartitionNode::Route::ByKey;
    std::vector<size_t> keys;
    size_t replicas = 1;
    size_t own_index = 0;
    /// Where a table's batches have DecodedBatch's `records`, which are left out.
    std::optional<size_t> records_column;
  };

  explicit Repartition(Shape shape);

  const Shape& shape() const { return shape_; }
  /// Sends partial states where they are smaller than rows. `reader` groups by the keys.
  void summarize_for(Aggregate& reader) { reader_ = &reader; }
  /// Which takes the blocks that are summaries.
  Aggregate& reader() const { return *reader_; }

  void push(size_t port, const Batch& batch, const Task& task) override;
  size_t rounds() const override { return 1; }
  Work plan_round(size_t /*round*/) override { return rows_.work() | summaries_.work(); }
  void run(size_t round, size_t index, const Task& task) override;
  void close(size_t /*port*/) override { closed_ = true; }

  /// After a step: for each replica, its blocks in input order.
  std::vector<std::vector<std::string>> take_blocks();
  bool is_closed() const { return closed_; }

 private:
  Shape shape_;
  Aggregate* reader_ = nullptr;
  /// These have one partition unless rows are split by their keys.
  Exchange rows_;
  Exchange summaries_;
  std::vector<std::vector<std::string>> blocks_;
  bool closed_ = false;
};

}  // namespace frun
