#pragma once

#include "transports/kafka/kafka_producer.hpp"

namespace frun {

/// Writes steps to a topic exactly once, in transactions that each hold whole steps.
///
/// A transaction also commits the number of its last step, as the offset of a consumer group that
/// has the transactional id for its name. Whatever goes wrong, the cure is the same: start a new
/// producer, which fences the old one and settles its transaction; read that number back; and send
/// again what it does not cover.
class StepTransactions {
 public:
  /// Fences any other process on this state. `context` must outlive this.
  StepTransactions(KafkaOutputOptions options, const SinkContext& context, int32_t partitions);

  std::optional<uint64_t> committed_step() const { return committed_step_; }

  void write(const OutputChunk& chunk);
  /// Commits if enough has been gathered.
  void end_step(uint64_t step);
  /// Between steps.
  void commit();
  /// Commits a number even if no step has had messages, so that its absence means it has expired.
  void ensure_step_number();

 private:
  using Clock = Retry::Clock;

  /// Runs `action` until it succeeds, each time with a sound producer.
  void persist(const std::function<void()>& action);
  void connect();
  void transact();
  void send_uncommitted();
  void send_step_number();
  void forget_uncommitted();

  void check(rd_kafka_error_t* outcome);
  bool is_curable(const KafkaError& error);

  KafkaOutputOptions options_;
  const SinkContext& context_;
  int32_t partitions_;
  Retry retry_;
  std::optional<KafkaProducer> producer_;
  bool has_connected_ = false;

  std::optional<uint64_t> committed_step_;
  uint64_t last_step_ = 0;
  /// The next transaction's chunks.
  std::vector<OutputChunk> uncommitted_;
  size_t uncommitted_bytes_ = 0;
  Clock::time_point gathering_since_;
  /// Nothing unless the producer has a transaction open.
  std::optional<Clock::time_point> begun_;
};

}  // namespace frun
