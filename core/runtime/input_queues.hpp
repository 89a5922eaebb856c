#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <vector>

#include "core/connector/input_format.hpp"
#include "core/operators/time/lane_clock.hpp"
#include "core/runtime/partition_activity.hpp"
#include "core/runtime/recovery/input_progress.hpp"

namespace frun {

/// For estimates, where records have not been counted.
inline constexpr size_t kTypicalRecordBytes = 64;

/// What a source has said of how much it has to read. Any thread may read it.
struct SourceGauge {
  static constexpr uint64_t kUnknown = ~uint64_t{0};

  std::atomic<uint64_t> expected_bytes = kUnknown;
  std::atomic<uint64_t> read_bytes = 0;
  std::atomic<uint64_t> lag_records = kUnknown;
};

/// A byte stream, such as a file, for naming positions in it.
struct InputStream {
  std::string name;
  /// The lines that steps have taken so far. Only the step loop uses it.
  size_t lines = 0;
};

struct QueuedChunk {
  InputChunk chunk;
  /// Null if it has no records, and only brings its `place`.
  std::shared_ptr<const Decoder> decoder;
  /// Null for messages.
  std::shared_ptr<InputStream> stream;
  /// Lines just before the chunk that hold no record.
  size_t skipped_lines = 0;
  /// Counted only where records are limited.
  size_t records = 0;
  /// A step takes no later chunk of the input together with this one.
  bool ends_step = false;
  /// It ends within a source's transaction, so a step takes it only together with the next.
  bool unfinished = false;
  /// Only where state is kept.
  ChunkPlace place;
  /// Only for an input that shares a log.
  uint64_t log_place = 0;
  /// See Feed::when_delivered.
  std::function<void()> on_delivered;

  /// It stands for `records` records of a generator.
  bool is_ticket() const { return decoder && !stream && chunk.messages.empty(); }
  /// How much it gives a step to do.
  size_t step_bytes() const {
    return is_ticket() ? records * kTypicalRecordBytes : chunk.bytes.size();
  }
  int32_t partition() const {
    return chunk.messages.empty() ? 0 : chunk.messages[0].position.partition;
  }
};

/// The chunks that wait for a step, in a bounded queue for each input.
///
/// A step takes what is waiting, up to each input's next `ends_step`. It waits for a positional
/// input to get that far, so the steps of such inputs do not depend on timing. It leaves
/// out an input that is well ahead, in event time, of another that has chunks waiting.
///
/// A step takes the inputs that share a log up to one place in it, which all have reached and none
/// starts after. So their tables together are in a state that the log's owner once had. An input
/// that is held is not waited for.
///
/// Threads: each source pushes to its own queue, and the step loop takes. Any may steer and read.
class InputQueues {
 public:
  using Clock = PartitionActivity::Clock;

  /// An endless input whose time hardly moves must not keep the others from being read.
  static constexpr size_t kMaxStepsHeld = 1024;

  struct Limits {
    bool positional = false;
    size_t max_bytes = 0;
    size_t max_records = 0;
    /// Given for an input that has waterlines.
    std::optional<Clock::duration> idle_timeout;
    /// What is dropped from its queue cannot be read again.
    bool is_pipe = false;
    /// The same number for all inputs that share a log.
    std::optional<size_t> log;
  };

  /// Why steps leave an input out. Its source reads on until the queue is full.
  enum class Hold : uint8_t {
    Paused = 1,
    PipelinePaused = 2,
    TransactionFull = 4,
    Turn = 8,
    Peers = 16
  };

  struct Volume {
    uint64_t chunks = 0;
    uint64_t bytes = 0;
    /// As far as chunks count them.
    uint64_t records = 0;

    void add(const QueuedChunk& chunk, int sign);
  };
  struct Figures {
    Volume pushed;
    Volume waiting;
    bool paused = false;
    /// The start order holds it back.
    bool awaits_turn = false;
    /// The source has once had nothing more to give, and steps have taken all that came before.
    bool caught_up = false;
    /// The source has come to its end, and nothing waits.
    bool ended = false;
    std::optional<uint64_t> expected_bytes;
    uint64_t read_bytes = 0;
    std::optional<uint64_t> lag_records;
  };

  /// One input's part of a step.
  struct Share {
    std::vector<QueuedChunk> chunks;
    /// Nothing follows.
    bool last = false;
    /// Of an input that has waterlines: the partitions that they must wait for.
    std::vector<int32_t> active_partitions;
  };

  explicit InputQueues(const std::vector<Limits>& limits);

  /// Blocks while the queue is full.
  void push(size_t input, QueuedChunk chunk);
  void report(size_t input, Progress progress, int32_t partition);
  bool shares_log(size_t input) const { return queues_[input].limits.log.has_value(); }
  /// For such an input, as Feed::reach.
  void reach(size_t input, LogPlace place);
  SourceGauge& gauge(size_t input) { return queues_[input].gauge; }
  /// The input's source has returned: `by_itself`, or because the run is ending.
  void end(size_t input, bool by_itself);
  /// The input's source has, for the first time, nothing more to give.
  void note_caught_up(size_t input);
  /// Waits until nothing holds the input, or with `before_turn`, nothing else than its turn. False
  /// if it was given up first, or on `stop`.
  bool await_release(size_t input, bool before_turn, const std::stop_token& stop);

  void hold(size_t input, Hold reason, bool applies);
  void hold_all(Hold reason, bool applies);
  /// No input that is held will be released, so each counts as having no more to give. What a pipe
  /// has given is taken all the same. Later holds have no effect.
  void give_up_held();
  /// The same for one input.
  void give_up(size_t input);
  Figures figures(size_t input) const;
  /// Chunks wait, and nothing holds them but other replicas.
  bool has_backlog(size_t input) const;

  /// Waits until there is something to take, an input has ended, a partition has turned idle, or
  /// the `deadline` has come; and in any case for positional inputs. `times` has one for each
  /// input. Gives nothing if it is interrupted first.
  std::optional<std::vector<Share>> take(std::optional<Clock::time_point> deadline,
                                         const std::vector<std::optional<EventTime>>& times);
  /// Waits for the input's next chunk alone. Nothing if it has ended.
  std::optional<QueuedChunk> take_chunk(size_t input);
  /// Makes `take` give shares, though nothing may be waiting.
  void wake();
  /// Makes `take` return at once, with or without shares.
  void interrupt();
  /// No more steps will run: drops all that is pushed, so that no source blocks.
  void abandon();

 private:
  /// Where an input stands in the log that it shares.
  struct LogStanding {
    uint64_t start = 0;
    uint64_t reached = 0;
    /// The last `start` of those that share it.
    uint64_t common_start = 0;
    /// The next step takes no chunk from a later place.
    uint64_t bound = 0;
  };

  struct Queue {
    Limits limits;
    std::deque<QueuedChunk> chunks;
    /// These join `chunks` all at once, when their transaction has ended or has got its LogPlace.
    std::vector<QueuedChunk> unfinished;
    /// With the chunks' own overhead.
    size_t bytes = 0;
    Volume pushed;
    Volume waiting;
    SourceGauge gauge;
    /// How many chunks end a step.
    size_t step_ends = 0;
    /// How many chunks had been pushed when the source caught up.
    std::optional<uint64_t> caught_up_at;
    bool has_begun = false;
    bool ended = false;
    bool ended_by_itself = false;
    /// A set of Holds.
    uint8_t holds = 0;
    /// What is pushed is dropped.
    bool abandoned = false;
    /// How many steps in a row have left it out.
    size_t steps_held = 0;
    /// Its event time before the last step that took from it.
    Tick time_before_step = kFirstTick;
    std::optional<PartitionActivity> activity;
    LogStanding log;
    std::condition_variable has_room;

    /// Holds a whole step and the start of the next, so that the step is known not to be the last.
    bool holds_step() const {
      return step_ends > (chunks.empty() || !chunks.back().ends_step ? 0 : 1);
    }
    bool is_full() const;
    /// A step need not wait for it.
    bool is_ready() const { return !limits.positional || holds != 0 || ended || holds_step(); }
    /// Before its turn, a step takes only the news of where it will start.
    bool has_input() const {
      return !chunks.empty() && chunks.front().log_place <= log.bound &&
             (holds == 0 || (Hold{holds} == Hold::Turn && !chunks.front().decoder));
    }
    /// The other inputs of its log go no further than it has come.
    bool is_awaited() const { return holds == 0 && !abandoned; }
    bool is_held_by(Hold reason) const { return (holds & static_cast<uint8_t>(reason)) != 0; }
    /// Returns whether it was held.
    bool give_up();
    void abandon();
    void push(QueuedChunk chunk);
    QueuedChunk pop();
    Share take_step(bool held);
  };

  /// The queues of the inputs that share one log.
  using Followers = std::vector<Queue*>;

  void set_hold(Queue& queue, Hold reason, bool applies);
  /// Works out how far steps may take them.
  void align(const Followers& followers);
  void align_logs();
  /// Lowers their bounds to where the first of them ends a step.
  static void bound_step(const Followers& followers);
  /// False if it was interrupted before a step was due.
  bool wait_for_step(std::unique_lock<std::mutex>& lock, std::optional<Clock::time_point> deadline);
  /// Which inputs the next step leaves out.
  std::vector<bool> ahead_of_others(const std::vector<std::optional<EventTime>>& times) const;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable_any released_;
  std::deque<Queue> queues_;
  std::map<size_t, Followers> logs_;
  /// Something has happened since the last take.
  bool has_news_ = false;
  bool interrupted_ = false;
  bool holds_are_over_ = false;
};

}  // namespace frun
