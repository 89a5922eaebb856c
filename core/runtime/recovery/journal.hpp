#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/runtime/recovery/journal_reader.hpp"
#include "core/runtime/shutdown.hpp"

namespace frun {

/// Makes steps durable on a thread of its own, while later ones run. One sync serves all the steps
/// that are waiting. A failure fails the Shutdown, and is thrown by every later wait.
///
/// Threads: the step loop's; any may call `await`.
class Journal {
 public:
  /// Hears, on the journal's thread, that an input is durable up to a position.
  using Acknowledge = std::function<void(size_t input, const InputPosition&)>;

  /// Hears whether some steps have become durable, or never will. Must not block or throw.
  using Sequel = std::function<void(bool durable)>;

  /// Goes on after `last_step`, which brought the inputs to `progress`. `folder` and `shutdown`
  /// must outlive this.
  Journal(const StateFolder& folder, std::string state_id, uint64_t last_step,
          std::vector<InputProgress> progress, Acknowledge acknowledge, Shutdown& shutdown);
  /// Writes what is waiting.
  ~Journal();

  /// Waits for all steps so far, and sends later ones to a new file.
  void begin_generation(uint64_t generation);
  /// After `begin_generation`, and before the next `append`: where the inputs stand.
  const std::vector<InputProgress>& progress() const { return progress_; }

  /// Numbers the step. Blocks while much is waiting.
  uint64_t append(JournalStep step);
  /// Returns once that step is durable.
  void await(uint64_t step);
  /// Has `sequel` called once all steps so far are durable, after those that were given before it.
  void then(Sequel sequel);

  uint64_t last_step() const { return last_step_; }
  /// About how many bytes were appended in this generation.
  uint64_t bytes() const { return bytes_; }

 private:
  void write_until_finished();
  /// Calls the sequels that are due, without the lock.
  void run_sequels(std::unique_lock<std::mutex>& lock);
  bool has_due_sequel() const;
  void write_waiting(std::unique_lock<std::mutex>& lock);
  void write(const std::vector<JournalStep>& steps);
  void acknowledge(const std::vector<JournalStep>& steps);

  const StateFolder& folder_;
  std::string state_id_;
  Acknowledge acknowledge_;
  Shutdown& shutdown_;
  uint64_t last_step_;
  uint64_t bytes_ = 0;

  // The thread has these while any step is not durable.
  std::unique_ptr<File> file_;
  std::vector<InputProgress> progress_;
  std::string buffer_;

  std::mutex mutex_;
  std::condition_variable has_steps_;
  std::condition_variable advanced_;
  std::vector<JournalStep> waiting_;
  /// Each with the step that it waits for.
  std::deque<std::pair<uint64_t, Sequel>> sequels_;
  size_t waiting_bytes_ = 0;
  uint64_t durable_step_;
  std::exception_ptr failure_;
  bool finishing_ = false;
  std::jthread thread_;
};

}  // namespace frun
