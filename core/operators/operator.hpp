#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <vector>

#include "core/data/memory.hpp"
#include "core/operators/task.hpp"

namespace frun {

/// Takes some rows of one numbered part of an operator's state.
using StateWriter = absl::FunctionRef<void(size_t part, const Batch& rows)>;

/// A node of the running dataflow.
///
/// Changes are pushed from producers to consumers. A stateless operator passes each batch on at
/// once, in the same task, while it is in cache. A stateful one keeps what it is pushed, and works
/// in rounds of its own once all its producers are done. Each round is a set of independent tasks,
/// usually one for each partition of its keys, which any worker may run.
///
/// The batches of a step are not consolidated: a row may come and go within it, in either order.
class Operator {
 public:
  /// The work that waits for a round.
  struct Work {
    size_t tasks = 0;
    /// Roughly. Few rows are not worth waking other workers for.
    size_t rows = 0;

    /// Of two inputs that the same tasks read.
    friend Work operator|(const Work& a, const Work& b) {
      return {std::max(a.tasks, b.tasks), a.rows + b.rows};
    }
  };

  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  void add_consumer(Operator& consumer, size_t port) { consumers_.push_back({&consumer, port}); }
  void remove_consumer(const Operator& consumer) {
    std::erase_if(consumers_, [&](const Consumer& entry) { return entry.op == &consumer; });
  }

  /// Takes part of the change to input number `port`. Many tasks call it at once.
  virtual void push(size_t port, const Batch& batch, const Task& task) = 0;

  virtual size_t rounds() const { return 0; }
  /// Called for each round of each step, while no task runs.
  virtual Work plan_round(size_t /*round*/) { return {}; }
  /// Runs task number `index` of those planned.
  virtual void run(size_t /*round*/, size_t /*index*/, const Task& /*task*/) {}

  /// Called before a step: it is the last in which input number `port` changes.
  virtual void close(size_t /*port*/) {}
  /// It can change though its inputs do not.
  virtual bool follows_clock() const { return false; }

  // State is saved between steps, as weighted rows that do not depend on how it is partitioned or
  // indexed. Every later release must be able to restore them.

  virtual void save(StateWriter /*write*/) const {}
  /// The columns by which a part's rows go to their partitions. With none, all go to the first.
  virtual std::vector<size_t> saved_keys(size_t /*part*/) const { return {}; }
  /// Adds saved rows, in the order of saving, and emits nothing. Partitions do so at once.
  virtual void restore(size_t /*part*/, size_t /*partition*/, const Batch& /*rows*/) {}

 protected:
  void emit(const Batch& batch, const Task& task) const {
    if (batch.size == 0) return;
    note_allocation(batch.size * (batch.columns.size() + 1) * sizeof(StringRef));
    for (const auto& [consumer, port] : consumers_) consumer->push(port, batch, task);
  }

 private:
  struct Consumer {
    Operator* op;
    size_t port;
  };

  std::vector<Consumer> consumers_;
};

}  // namespace frun
