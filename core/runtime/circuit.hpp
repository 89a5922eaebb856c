#pragma once

#include <functional>
#include <map>
#include <memory>

#include "core/connector/input_format.hpp"
#include "core/operators/operator.hpp"
#include "core/plan/plan.hpp"
#include "core/runtime/worker_pool.hpp"

namespace frun {

/// The input of one step, in pieces that are read independently.
class StepInput : public RecordLocator {
 public:
  using Push = std::function<void(size_t table, DecodedBatch batch)>;

  /// A task for each piece.
  virtual Operator::Work work() const = 0;
  /// Workers call this at once, each with a piece of its own.
  virtual void read(size_t piece, const Push& push) = 0;
  /// Called when every piece has been read, and before any record is located.
  virtual void end_reading() {}
};

/// What went wrong in a step, each list in a repeatable order.
struct StepReport {
  std::vector<SqlError> errors;
  std::vector<Reject> rejects;
};

/// A plan's operators, and the workers that run them.
///
/// A step is a series of phases, with a barrier after each. The first reads the input; each later
/// one runs a round of every stateful operator whose producers are done. A phase with few rows
/// runs on the calling thread alone.
class Circuit {
 public:
  /// `program` and `plan` must outlive the circuit.
  Circuit(const Program& program, const Plan& plan, size_t workers);

  // Before the first step, these attach a stateless consumer, which must outlive the circuit. The
  // order of the rows that it gets is that of the tasks that push them.

  /// The view's changes in their public form, sorted by `key`.
  void watch_changes(size_t view, const std::vector<size_t>& key, Operator& consumer);
  /// What the view holds when its tables have closed, in its ORDER BY.
  void watch_contents(size_t view, Operator& consumer);

  /// The next step is the last in which the table changes.
  void close_table(size_t table);
  /// The table has had no delete, and never will.
  void rule_out_deletes(size_t table);

  StepReport step(StepInput& input);

 private:
  struct Stage {
    std::unique_ptr<Operator> op;
    /// The stages that feed its ports.
    std::vector<size_t> inputs;
    /// The first phase after those in which it emits.
    size_t done_by = 0;
    bool closed = false;
  };
  struct Round {
    Operator* op;
    size_t number;
  };

  size_t add_stage(std::unique_ptr<Operator> op, std::vector<size_t> inputs);
  void propagate_closing();
  void push_table(size_t table, DecodedBatch batch, const Task& task);
  void run_tasks(const Operator::Work& work, const WorkerPool::Job& job);

  const Program& program_;
  const Plan& plan_;
  size_t partitions_;
  /// The tables' come first.
  std::vector<Stage> stages_;
  std::map<const Node*, size_t> node_stages_;
  std::map<std::pair<size_t, std::vector<size_t>>, size_t> consolidated_stages_;
  std::vector<std::vector<Round>> phases_;
  bool closing_ = true;
  WorkerPool pool_;
};

}  // namespace frun
