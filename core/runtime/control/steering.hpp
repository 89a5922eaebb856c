#pragma once

#include "core/runtime/control/control_state.hpp"
#include "core/runtime/control/transaction.hpp"
#include "core/runtime/recovery/journal.hpp"

namespace frun {

/// The step loop's side of a PipelineControl: takes what other threads have asked for, and answers
/// each once what it has done or seen is durable.
///
/// Threads: the step loop's.
class Steering {
 public:
  /// What has been asked for, as of one moment.
  struct Orders {
    bool paused = false;
    TransactionState transaction = TransactionState::None;
    uint64_t transaction_id = 0;
    uint64_t checkpoints = 0;
  };

  /// `journal` is null unless state is kept. The arguments must outlive this.
  Steering(ControlState& control, Circuit& circuit, Journal* journal)
      : control_(control), circuit_(circuit), journal_(journal) {}

  /// Takes in one entry of the journal. If that is a step, adds its requests to `chunks`; they stay
  /// valid until the next call.
  void replay(const JournalIngress& entry, ChunkInput& chunks);
  /// After recovery: lets other threads in.
  void open(std::shared_ptr<InputQueues> queues, const std::string& state_id);

  /// Takes the waiting requests, and admits new subscribers. Call it after taking from connectors,
  /// so that all that was asked for before some input came applies to that input.
  Orders take_orders(bool stopping);
  bool has_requests() const { return !taken_.requests.empty(); }

  Transaction& transaction() { return transaction_; }
  /// In place of a step: adds `shares` and the requests to the transaction with this id.
  void hold(uint64_t id, std::vector<InputQueues::Share>& shares);
  /// Writes the open transaction, if there is one, to a journal that has just begun.
  void restate_transaction();
  /// Calls `step` as if no requests had been taken.
  void without_requests(const std::function<void()>& step);

  // A step calls these in order.

  /// Ends any transaction, whose chunks go to `shares`.
  void begin_step(std::vector<InputQueues::Share>& shares);
  void add_requests(ChunkInput& chunks) const;
  std::optional<JournalIngress> for_journal() const;
  void end_step(Meters::Mark mark, std::span<const ChunkInput::Outcome> outcomes);

  void run_visits();
  void note_checkpoint(uint64_t request);
  /// The run has failed, so the requests that were taken get `reason` for an answer.
  void fail_requests(const std::string& reason);

 private:
  size_t input_number() const { return control_.pipeline.inputs.size(); }
  size_t transaction_limit() const;
  /// Calls `action` once all steps so far are durable, or have failed to be.
  void when_durable(Journal::Sequel action);
  void answer_when_durable(std::vector<IngressResult> results, uint64_t step);
  void end_transaction();

  ControlState& control_;
  Circuit& circuit_;
  Journal* journal_;
  IngressQueue::Taken taken_;
  Transaction transaction_;
  /// The requests that this step takes from a transaction. They have had their answers.
  std::vector<FramedRequest> committed_;
  /// This step ends the transaction that other threads see.
  bool commits_ = false;
  uint64_t last_step_ = 0;
};

}  // namespace frun
