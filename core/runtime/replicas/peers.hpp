#pragma once

#include "core/runtime/circuit.hpp"
#include "core/runtime/replicas/courier.hpp"
#include "core/runtime/replicas/gate.hpp"
#include "core/runtime/replicas/waves.hpp"

namespace frun {

class StoredState;
class StateFolder;

/// The last act of a replica whose run has finished. Without it, the next start takes itself for a
/// restart of that run.
void mark_exit(const StateFolder& folder);

/// One replica's dealings with the others: it runs the circuit's steps with what they have sent,
/// and sends them what leaves its gates. Snapshots of the circuit include its state.
///
/// Threads: the step loop's.
class Peers {
 public:
  using Clock = std::chrono::steady_clock;

  /// The circuit has gates, and is not yet restored. The pointers are null unless state is kept.
  /// `stored_plan` is from store_plan. The other arguments must outlive this.
  Peers(Pipeline& pipeline, Circuit& circuit, const std::string& stored_plan,
        const StoredState* state, Journal* journal, Shutdown& shutdown);
  ~Peers();

  /// After the circuit is restored.
  void resume();
  /// After any replay: starts to listen, and calls `on_mail` when a step is due for that. A run
  /// that `ends_with_inputs` first completes one that a crash or a stop has cut short.
  void start(bool ends_with_inputs, std::function<void()> on_mail);

  /// What has come for the next step. The caller says what its own inputs bring.
  PeerTurn take_turn();
  /// In place of Circuit::step.
  StepReport step(const PeerTurn& turn, StepInput& input);
  /// Sends the last step's messages, once the journal has `step`.
  void publish(uint64_t step) { courier_.send(links_.take_messages(), step); }
  std::future<std::string> checkpoint() { return courier_.checkpoint(); }

  /// When a step must run, even if nothing comes. Warns of replicas that keep it waiting.
  std::optional<Clock::time_point> deadline();
  bool is_connected() const { return waves_.is_connected(); }
  uint64_t next_wave() const { return waves_.next_wave(); }
  bool has_passed(uint64_t wave) const { return waves_.passed_wave() >= wave; }
  bool has_unsent_news() const { return waves_.has_news(); }
  size_t waves_under_way() const { return waves_.under_way(); }
  /// How far a column with LATENESS has come here, and in the others that have a backlog of it.
  struct Standing {
    size_t table = 0;
    /// Only times of one kind compare.
    TypeId kind = TypeId::Null;
    LaneVote own;
    LaneVote others;
  };
  /// In the order of PeerTurn::backlogs.
  std::vector<Standing> standings() const;
  bool inputs_ended() const { return !begins_run_ && waves_.inputs_ended(); }
  bool all_inputs_ended() const { return !begins_run_ && waves_.all_have_ended(); }
  /// The inputs of all replicas have ended, and the views have had all their rows.
  bool is_finished() const {
    return !begins_run_ && waves_.is_finished() &&
           (!lingers_until_ || Clock::now() >= *lingers_until_);
  }

  /// Of the topic, all that a snapshot taken now would hold. The result deletes that, on any
  /// thread.
  std::function<void()> purger() const;

  /// Its state.
  static auto fields(auto& self) {
    return std::tie(self.topic_, self.next_offset_, self.links_, self.waves_);
  }

 private:
  class Saver;

  /// It has finished a run, and this process was started for a later one.
  bool owes_another_run() const;
  void read_messages(const PeerTurn& turn);
  void set_times();
  Waves::Outcome outcome(const PeerTurn& turn);

  Pipeline& pipeline_;
  Circuit& circuit_;
  Shutdown& shutdown_;
  /// Null unless state is kept.
  const StateFolder* folder_;
  /// Its upper half is of the job's id, if there is one.
  uint64_t incarnation_;
  std::vector<Gate> gates_;
  /// Each with its stage.
  std::vector<std::pair<Aggregate*, size_t>> aggregates_;
  /// Each with the number of one of its checks.
  std::vector<std::pair<LateFilter*, size_t>> voters_;

  std::string topic_;
  std::optional<int64_t> next_offset_;
  PeerLinks links_;
  Waves waves_;

  /// What a snapshot held, until `resume`.
  std::string restored_;
  bool begins_run_ = false;
  bool ends_with_inputs_ = false;
  /// The others may have finished the run that it was cut off from. Without a job's id to tell, it
  /// waits until then to see whether they have been started for another.
  std::optional<Clock::time_point> lingers_until_;
  /// When to say whom it waits for, unless something comes first.
  std::optional<Clock::time_point> patience_ends_;
  bool has_complained_ = false;
  Courier courier_;
};

}  // namespace frun
