#pragma once

#include "core/operators/operator.hpp"
#include "core/plan/node.hpp"

namespace frun {

/// HOP: emits each row once for each window that has it, with the window's start and end. A row
/// whose time is NULL is in none.
///
/// State: none.
class HopWindows final : public Operator {
 public:
  explicit HopWindows(const TimeNode& time)
      : hop_(std::get<TimeNode::Hop>(time.op)), column_(time.column) {}

  void push(size_t port, const Batch& batch, const Task& task) override;

 private:
  TimeNode::Hop hop_;
  size_t column_;
};

}  // namespace frun
