#pragma once

#include "core/runtime/chunk_input.hpp"
#include "core/runtime/control/statistics.hpp"
#include "core/runtime/sink_writer.hpp"

namespace frun {

/// Counts what steps take, and knows up to which step the outputs have delivered. It is updated
/// once for each step, and never for a row.
///
/// Threads: any.
class Meters {
 public:
  /// What the steps up to one have taken.
  struct Mark {
    uint64_t step = 0;
    uint64_t records = 0;
    /// For each connector.
    std::vector<uint64_t> chunks;
  };

  /// `pipeline` must outlive this.
  explicit Meters(const Pipeline& pipeline);

  std::deque<OutputMeter>& outputs() { return outputs_; }
  /// The inputs have their final order.
  void open(std::shared_ptr<InputQueues> queues, std::vector<bool> finite);

  /// `rejects` are all that the step wrote to the rejects file.
  Mark count_step(uint64_t step, std::span<const ChunkInput::Outcome> outcomes, size_t rejects,
                  std::chrono::nanoseconds busy);
  /// The step is durable, and the outputs have been handed its changes.
  void release(Mark mark);

  /// Of the last step that every output has delivered.
  Mark delivered();
  /// A step by which so many of a connector's chunks were taken, once one is durable.
  std::optional<uint64_t> step_of(size_t input, uint64_t chunks);
  /// Has busy outputs deliver what they hold, rather than wait for a lull.
  void hurry_outputs();

  /// Fills in all but the status and the subscribers. `complete` leaves out waiting requests.
  PipelineStatistics read(const std::map<size_t, uint64_t>& waiting_request_bytes);

 private:
  struct Counts {
    uint64_t records = 0;
    uint64_t bytes = 0;
    uint64_t rejects = 0;

    InputStatistics statistics(uint64_t queued_bytes) const;
  };

  void advance_delivered();
  InputStatistics read_connector(size_t input, const InputQueues::Figures& queue) const;

  const Pipeline& pipeline_;
  const std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  std::deque<OutputMeter> outputs_;

  std::mutex mutex_;
  std::shared_ptr<InputQueues> queues_;
  /// For each connector: it will end.
  std::vector<bool> finite_;
  std::vector<Counts> connectors_;
  /// By table.
  std::map<size_t, Counts> requests_;
  uint64_t steps_ = 0;
  uint64_t rejects_ = 0;
  std::chrono::nanoseconds busy_{};
  Mark taken_;
  /// Steps that are durable, and that some output has yet to deliver.
  std::deque<Mark> released_;
  Mark delivered_;
};

}  // namespace frun
