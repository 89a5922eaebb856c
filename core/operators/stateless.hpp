#pragma once

#include "core/operators/operator.hpp"
#include "core/plan/node.hpp"

// Linear operators: each maps a change to a change, and keeps nothing. The nodes that they are
// made from must outlive them.

namespace frun {

/// Passes on whatever any input gives: UNION ALL, or a table that stores nothing.
class Relay final : public Operator {
 public:
  void push(size_t /*port*/, const Batch& batch, const Task& task) override { emit(batch, task); }
};

/// Passes on nothing.
class Discard final : public Operator {
 public:
  void push(size_t /*port*/, const Batch& /*batch*/, const Task& /*task*/) override {}
};

/// Passes on some of its input's columns.
class PickColumns final : public Operator {
 public:
  explicit PickColumns(std::vector<size_t> columns) : columns_(std::move(columns)) {}
  void push(size_t /*port*/, const Batch& batch, const Task& task) override {
    emit(batch.project(columns_), task);
  }

 private:
  std::vector<size_t> columns_;
};

class Filter final : public Operator {
 public:
  explicit Filter(const Node& node) : node_(node) {}
  void push(size_t port, const Batch& batch, const Task& task) override;

 private:
  const Node& node_;
};

/// Drops, and reports, a row on which any expression fails.
class Project final : public Operator {
 public:
  explicit Project(const Node& node) : node_(node) {}
  void push(size_t port, const Batch& batch, const Task& task) override;

 private:
  const Node& node_;
};

/// Inserts constant rows in the first step.
class Values final : public Operator {
 public:
  explicit Values(const Node& node);

  void push(size_t /*port*/, const Batch& /*batch*/, const Task& /*task*/) override {}
  size_t rounds() const override { return 1; }
  Work plan_round(size_t /*round*/) override { return {batches_.empty() ? 0U : 1U}; }
  void run(size_t round, size_t index, const Task& task) override;

  /// Saves one empty row once it has run.
  void save(StateWriter write) const override {
    if (batches_.empty()) write(0, {.size = 1});
  }
  void restore(size_t /*part*/, size_t /*partition*/, const Batch& /*rows*/) override {
    batches_.clear();
  }

 private:
  std::vector<Batch> batches_;
};

}  // namespace frun
