#pragma once

#include "core/operators/exchange.hpp"
#include "core/operators/time/expiry.hpp"
#include "core/operators/windows/sorted_shape.hpp"

namespace frun {

/// An operator that keeps rows by PARTITION BY and ORDER BY. Each group belongs to one partition,
/// so without PARTITION BY there is only one.
class SortedOperator : public Operator {
 public:
  void push(size_t /*port*/, const Batch& batch, const Task& task) override {
    exchange_.send(batch, shape_.keys(), task);
  }
  size_t rounds() const final { return 1; }
  Work plan_round(size_t /*round*/) final {
    expiry_.plan();
    return exchange_.work();
  }
  std::vector<size_t> saved_keys(size_t /*part*/) const final { return shape_.keys(); }

 protected:
  SortedOperator(SortedShape shape, Expiry expiry, size_t partitions)
      : shape_(std::move(shape)),
        expiry_(std::move(expiry)),
        exchange_(shape_.keys().empty() ? 1 : partitions) {}

  SortedShape shape_;
  Expiry expiry_;
  Exchange exchange_;
};

}  // namespace frun
