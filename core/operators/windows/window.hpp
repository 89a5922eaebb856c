#pragma once

#include "core/operators/windows/call_evaluator.hpp"
#include "core/operators/windows/sorted_groups.hpp"
#include "core/operators/windows/sorted_operator.hpp"

namespace frun {

/// Window functions with one PARTITION BY and ORDER BY: each row, followed by their results.
///
/// No result is stored. A step holds both versions of each group that it changes. Between the rows
/// that came and went, each function names those whose result may differ; these are computed in
/// both versions, and emitted where they do differ. Many rows with one result, such as those under
/// a frame that spans the group, are first tested with one of them.
///
/// A row on which an aggregate fails is reported, and left out.
///
/// State: every row, in an ordered index, until a waterline puts it out of reach.
/// Cost:  O(log n) for each row in the change, and O(1) for each whose frame it touches.
class Window final : public SortedOperator {
 public:
  /// `node` must outlive the operator.
  Window(const Node& node, Expiry expiry, size_t partitions);
  ~Window() override;

  void run(size_t round, size_t partition, const Task& task) override;

  void save(StateWriter write) const override;
  void restore(size_t part, size_t partition, const Batch& rows) override;

 private:
  struct WaitingRows;
  class Partition;

  const WindowNode& window_;
  std::vector<std::unique_ptr<Partition>> partitions_;
};

}  // namespace frun
