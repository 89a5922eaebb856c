#pragma once

#include <functional>
#include <map>
#include <memory>

#include "core/connector/input_format.hpp"
#include "core/connector/replica.hpp"
#include "core/data/byte_stream.hpp"
#include "core/operators/consolidate.hpp"
#include "core/operators/contents.hpp"
#include "core/operators/operator.hpp"
#include "core/plan/relation.hpp"
#include "core/runtime/profile.hpp"
#include "core/runtime/table_lowering.hpp"
#include "core/runtime/worker_pool.hpp"

namespace frun {

class Aggregate;
class ChangeBuffer;
struct Gate;
struct StateBlock;

/// The input of one step, in pieces that are read independently.
class StepInput : public RecordLocator {
 public:
  using Push = std::function<void(size_t table, DecodedBatch batch)>;

  /// A task for each piece.
  virtual Operator::Work work() const = 0;
  /// Workers call this at once, each with a piece of its own.
  virtual void read(size_t piece, const Push& push) = 0;
  /// In place of `read`, for a piece that another replica has sent: pushes it to its gate.
  virtual bool deliver(size_t /*piece*/, const Task& /*task*/) { return false; }
  /// Called when every piece has been read, and before any record is located.
  virtual void end_reading() {}
};

/// What went wrong in a step, each list in a repeatable order.
struct StepReport {
  std::vector<SqlError> errors;
  std::vector<Reject> rejects;
};

/// How one consumer gets a view's changes.
struct Outlet {
  /// Where it begins, in a circuit that is restored.
  enum class Start : uint8_t {
    Continues,  ///< It has had all changes so far.
    Joins,      ///< It is treated as an added view: idle at first, and then given the contents.
    Admitted,   ///< It had been admitted at the snapshot, so the next step gives it the contents.
  };

  ChangeOrder order;
  /// What snapshots call it. Needed only for a buffer, or a late start.
  std::string name;
  bool has_buffer = false;
  Start start = Start::Continues;
};

/// A plan's operators, and the workers that run them.
///
/// A step is a series of phases, with a barrier after each. The first reads the input; each later
/// one runs a round of every stateful operator whose producers are done. A phase with few rows
/// runs on the calling thread alone.
class Circuit {
 public:
  /// `program`, `plan` and any `profile` must outlive the circuit.
  Circuit(const Program& program, const Plan& plan, size_t workers,
          CircuitProfile* profile = nullptr, Replica replica = {});

  const Plan& plan() const { return plan_; }

  // Before the first step, these attach a stateless consumer, which must outlive the circuit. The
  // order of the rows that it gets is that of the tasks that push them.

  /// The view's changes in their public form. Returns the outlet's buffer, if it has one. For a
  /// late start, the view must be stored or added.
  ChangeBuffer* watch_changes(size_t view, const Outlet& outlet, Operator& consumer);
  /// What the view holds when its tables have closed, in its ORDER BY.
  void watch_contents(size_t view, Operator& consumer);
  /// The changes of each stateful node that can delete, as they come.
  void watch_replacements(Operator& consumer);

  /// What all operators hold, between steps.
  size_t state_bytes() const;

  // Between any steps, for a relation against which `why_no_changes` has nothing:

  /// As `watch_changes`, by the relation's own key. The consumer may go once it has unsubscribed.
  void subscribe(RelationId relation, Operator& consumer);
  void unsubscribe(RelationId relation, const Operator& consumer);
  /// And `why_no_contents` nothing either.
  const Contents& contents(RelationId relation) const;

  /// The next step is the last in which the table changes.
  void close_table(size_t table);
  /// The table has had no delete, and never will.
  void rule_out_deletes(size_t table);
  /// That has cost it the counts that a delete needs, in this run or before a snapshot.
  bool has_ruled_out_deletes(size_t table) const;

  /// Sets NOW() for the next steps, in microseconds since 1970. It never goes back.
  void set_clock(int64_t now) { waterlines_.set_now(now); }
  /// The next step is the last in which the clock moves.
  void stop_clock();
  /// For each table: the lanes that its waterlines must wait for in the next steps.
  void set_active_lanes(const std::vector<std::vector<Lane>>& lanes);
  /// Tables that close from now on were cut short, so their open windows are not final.
  void interrupt() { waterlines_.interrupt(); }
  /// How far an input of `table` has come, if LATENESS applies to its rows as they are read.
  std::optional<EventTime> event_time(size_t table, size_t input) const;

  // For a plan that replicas share:

  /// In an order that all replicas, and all runs of a stored plan, agree on. So are the filters,
  /// which leave out those of global tables.
  std::vector<Gate> gates() const;
  std::vector<LateFilter*> shared_late_filters() const;
  /// Those that lie behind a gate, each with its stage of the plan.
  std::vector<std::pair<Aggregate*, size_t>> later_aggregates() const;
  /// The next step is the last in which rows arrive at this one of `gates`.
  void close_gate(size_t gate);
  Waterlines& waterlines() { return waterlines_; }
  /// Before `restore`: has snapshots include the state of an operator that takes no rows.
  void add_bystander(std::string name, std::unique_ptr<Operator> op);

  /// Also brings ERROR_VIEW up to date with the rows that came late. Throws MemoryExhausted, with
  /// the largest operators.
  StepReport step(StepInput& input);

  /// Between steps, and before any table has closed or NOW() has stopped: writes all that later
  /// steps depend on, as logical rows. Uses the calling thread alone.
  void save(ByteSink& sink) const;
  /// Before the first step, and after the consumers are attached: reads what `save` wrote, on any
  /// number of workers, and no byte more. The plan must be the saved one's, or resume it. Views
  /// that were added lie idle, so that a journal is replayed as it was written. Throws RunError.
  void restore(ByteSource& source);
  /// Returns whether any view lay idle. If so, the next step also puts out the contents of those
  /// views. That step cannot be replayed from an earlier snapshot, so save one before it.
  bool admit_added_views();
  /// The names of the outlets to which the next step gives their view's contents.
  std::vector<std::string> admitted_outlets() const;

 private:
  struct Round {
    size_t stage;
    size_t number;
  };
  struct Loop;
  struct Phase {
    std::vector<Round> rounds;
    /// These run after the rounds, one by one.
    std::vector<const Loop*> loops;
  };
  /// The phases of a recursion's body, which are repeated until none has work.
  struct Loop {
    std::vector<Phase> phases;
    size_t feedback_stage = 0;
    /// The first phase of the step in which all that it reads from outside is there.
    size_t ready_by = 0;
    Span span;
  };
  /// A node of an added view lies idle, unconnected, until it is admitted; the next step fills it.
  enum class Life : uint8_t { Running, Idle, Admitted };
  struct Stage {
    std::unique_ptr<Operator> op;
    /// The stages that feed its ports.
    std::vector<size_t> inputs;
    /// The loop in which it emits, if any.
    Loop* loop = nullptr;
    /// The first phase, of that loop or else of the step, after those in which it emits.
    size_t done_by = 0;
    bool closed = false;
    /// Its rows come from a gate, which says when it closes.
    bool is_arrival = false;
    /// What it runs, if that is a node.
    const Node* node = nullptr;
    MemoryAccount memory = std::make_shared<std::atomic<size_t>>();
    /// What snapshots call it, unless it never has state.
    std::string name;
    Life life = Life::Running;
    /// An operator that saves exactly the rows that this one has put out, if there is one.
    const Operator* contents = nullptr;
    CircuitProfile::Probe probe;

    /// What its producers push to.
    Operator& entrance() const { return probe.entrance != nullptr ? *probe.entrance : *op; }
  };
  /// The rows that a stage puts out, and what gives them their public form.
  struct Changes {
    size_t stage;
    const Schema& schema;
    ChangeOrder order;
    bool keep_order;
  };
  /// A stage that consolidates another's rows. Without watchers it is not connected.
  struct Consolidation {
    size_t stage = 0;
    size_t watchers = 0;
  };
  using StagesByName = std::map<std::string_view, Stage*>;
  struct TableStages {
    /// Where its rows are pushed, and where they come out.
    size_t first = 0;
    size_t last = 0;
    /// Those that judge its rows in the order of their lanes.
    std::vector<LateFilter*> late_filters;
  };
  struct GateStages {
    /// The table's name, or nothing and the node's id.
    std::pair<std::string, size_t> rank;
    size_t departure = 0;
    size_t arrival = 0;
    std::optional<size_t> table;
  };
  /// What the tasks of one step share.
  struct Step {
    StepLog log;
    StepInput& input;
    size_t tasks_so_far = 0;

    StepReport report() { return {log.take_errors(), log.take_rejects()}; }
  };

  void add_table(size_t table);
  size_t add_node(const Node& node, size_t id);
  /// Returns the stage of its arrivals. Only `rank` and `table` of `gate` are given.
  size_t add_gate(GateStages gate, std::unique_ptr<Operator> departure, std::vector<size_t> inputs);
  /// Lets the gate before an aggregate, if that `combines`, send summaries.
  void offer_summaries(const Node& node, size_t stage);
  Lowering lowering() { return {program_, plan_, waterlines_, partitions_, replica_}; }
  size_t add_stage(std::unique_ptr<Operator> op, std::vector<size_t> inputs);
  Changes changes_of(RelationId relation) const;
  void watch(const Changes& changes, Operator& consumer);
  /// Stops the run if two rows of the view get this key, unless that cannot be or cannot be told.
  void guard_key(size_t view, const std::vector<size_t>& key);
  void store_rows(RelationId relation, bool append_only);
  void measure_step();
  void propagate_closing();
  void close_entrance(Stage& stage);
  void run_step(Step& step);
  /// Runs one more step, whose tasks are numbered on, if the table behind ERROR_VIEW changes.
  void feed_error_view(size_t table, size_t tasks_so_far, StepReport& report);
  std::string describe_largest_stages() const;
  void push_table(size_t table, DecodedBatch batch, const Task& task);
  /// Returns whether any had work.
  bool run_phases(const std::vector<Phase>& phases, Step& step);
  void run_loop(const Loop& loop, Step& step);
  void run_tasks(const Operator::Work& work, const WorkerPool::Job& job);
  void restore_own(std::span<const StateBlock> blocks, const StagesByName& stages);
  /// The blocks are of one part. A worker calls `meanwhile`.
  void restore_stage(const Stage& stage, std::span<const StateBlock> blocks,
                     absl::FunctionRef<void()> meanwhile);
  void fill_admitted(Step& step);

  const Program& program_;
  const Plan& plan_;
  size_t partitions_;
  Replica replica_;
  CircuitProfile* profile_;
  Waterlines waterlines_;
  std::vector<Stage> stages_;
  std::vector<TableStages> tables_;
  /// By rank.
  std::vector<GateStages> gates_;
  std::map<const Node*, size_t> node_stages_;
  std::map<std::pair<size_t, ChangeOrder>, Consolidation> consolidations_;
  /// The stages of those that have one, by name.
  std::map<std::string, size_t> outlets_;
  /// By view.
  std::map<size_t, size_t> final_stages_;
  std::vector<Phase> phases_;
  /// By the id of their recursion.
  std::map<size_t, Loop> loops_;
  uint64_t steps_ = 0;
  bool closing_ = true;
  bool clock_stopped_ = false;
  bool has_admitted_ = false;
  WorkerPool pool_;
};

}  // namespace frun
