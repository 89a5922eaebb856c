#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace frun {

enum class RunState : uint8_t {
  Starting,  ///< Connectors are being opened, or state is being recovered.
  Running,
  Paused,
  Stopping,  ///< What was read is being delivered.
  Stopped,
};

enum class TransactionState : uint8_t { None, Open, Committing };

struct PipelineStatus {
  RunState state = RunState::Starting;
  /// Why a run that has stopped failed, without secrets. Otherwise empty.
  std::string error;
  TransactionState transaction = TransactionState::None;
  /// From 1; 0 while there is none.
  uint64_t transaction_id = 0;
};

/// Counts are of this run, and leave out what it replayed.
struct InputStatistics {
  /// Unique in the pipeline.
  std::string name;
  std::string table;
  /// Its `name` attribute, or else its transport's name.
  std::string local_name;
  std::string transport;
  /// It stands for all requests to its table, and is listed from the first one on.
  bool is_ingress = false;
  /// By itself, whether or not the whole pipeline is.
  bool paused = false;
  /// The start order holds it back.
  bool awaits_turn = false;
  /// Its source has given all that it has, and none of that waits in its queue.
  bool ended = false;
  /// What steps have taken.
  uint64_t records = 0;
  uint64_t bytes = 0;
  uint64_t rejects = 0;
  /// What waits for a step. The records are an estimate.
  uint64_t queued_records = 0;
  uint64_t queued_bytes = 0;
  /// What its source has yet to read, as far as that knows: the messages of a topic, the records of
  /// a generator, or the bytes of files as they are stored.
  std::optional<uint64_t> lag_records;
  std::optional<uint64_t> lag_bytes;
  /// Of an input that will end, and knows its size: how much steps have taken, from 0 to 1.
  std::optional<double> progress;
};

struct OutputStatistics {
  std::string name;
  std::string view;
  std::string local_name;
  std::string transport;
  /// What its sink has been given, and what waits for that.
  uint64_t records = 0;
  uint64_t bytes = 0;
  uint64_t queued_records = 0;
  uint64_t queued_bytes = 0;
  /// What its output buffer holds.
  uint64_t buffered_records = 0;
  bool paused = false;
};

struct PipelineStatistics {
  PipelineStatus status;
  std::chrono::system_clock::time_point started;
  uint64_t steps = 0;
  /// The numbers of the last step, and of the last that every output has delivered, as Completion
  /// and Subscription give them. They go on across runs that keep state, and may have gaps.
  uint64_t last_step = 0;
  uint64_t completed_step = 0;
  /// The time spent in steps.
  std::chrono::nanoseconds busy{};
  /// The inputs' `records`, and those of them whose changes every output has delivered.
  uint64_t processed_records = 0;
  uint64_t completed_records = 0;
  /// Unlike an input's, also counts late rows, and those that an error in SQL or an output skips.
  uint64_t rejects = 0;
  /// Every connector has ended, no request waits, and every output has delivered everything.
  bool complete = false;
  uint64_t subscribers = 0;
  uint64_t subscribers_cut_off = 0;
  /// Both are empty until the connectors are open.
  std::vector<InputStatistics> inputs;
  std::vector<OutputStatistics> outputs;
};

}  // namespace frun
