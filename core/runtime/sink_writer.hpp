#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <thread>

#include "core/runtime/shutdown.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// How far one output has come. Any thread may read it.
struct OutputMeter {
  /// What its sink has been given, and what waits for that.
  std::atomic<uint64_t> records = 0;
  std::atomic<uint64_t> bytes = 0;
  std::atomic<uint64_t> queued_records = 0;
  std::atomic<uint64_t> queued_bytes = 0;
  /// Rows that its sink has sent to the rejects file.
  std::atomic<uint64_t> rejects = 0;
  /// The last step with changes for it that was queued, given to the sink, and flushed.
  std::atomic<uint64_t> queued_step = 0;
  std::atomic<uint64_t> written_step = 0;
  std::atomic<uint64_t> flushed_step = 0;
  /// What its buffer holds, and the first step of that; 0 while it is empty.
  std::atomic<uint64_t> buffered_records = 0;
  std::atomic<uint64_t> first_buffered_step = 0;
  /// Its buffer is not written, whatever its limits.
  std::atomic<bool> paused = false;
  /// Has the sink flushed after the step at hand, though more are queued.
  std::atomic<bool> flush_wanted = false;

  void count_written(uint64_t step, uint64_t step_records, uint64_t step_bytes) {
    queued_records -= step_records;
    queued_bytes -= step_bytes;
    records += step_records;
    bytes += step_bytes;
    written_step = step;
  }
  /// `step` must have been published.
  bool has_delivered(uint64_t step) const {
    if (const uint64_t first = first_buffered_step; first != 0 && first <= step) return false;
    const uint64_t needed = std::min(step, queued_step.load());
    return flushed_step >= needed;
  }
};

/// A thread that works on sinks, from a queue that is bounded in bytes. A sink that fails fails the
/// Shutdown, and what is queued after that is dropped.
class SinkWriter {
 public:
  using Job = std::function<void(Sink&)>;

  SinkWriter(size_t max_queued_bytes, Shutdown& shutdown);
  /// Delivers all that is queued, and closes the sinks.
  ~SinkWriter();

  /// Before the first `post`. Several outputs share a writer when they share a stream.
  void add_output(OutputConnector& output, OutputMeter& meter) {
    outputs_.emplace_back(&output, &meter);
  }
  void start();

  /// Queues a job that holds `bytes`; blocks while the queue is full.
  void post(OutputConnector& output, size_t bytes, Job job);
  /// The sink's mark, once it has delivered all that was posted. If it fails, so has the Shutdown
  /// by the time that the future throws.
  std::future<std::string> checkpoint(OutputConnector& output);

 private:
  struct Item {
    OutputConnector* output;
    Job job;
    size_t bytes;
  };

  void drain();
  bool take_flush_request();
  void flush();
  void close();

  size_t max_queued_bytes_;
  Shutdown& shutdown_;
  std::vector<std::pair<OutputConnector*, OutputMeter*>> outputs_;
  std::mutex mutex_;
  std::condition_variable has_items_;
  std::condition_variable has_room_;
  std::deque<Item> items_;
  size_t queued_bytes_ = 0;
  bool finishing_ = false;
  bool failed_ = false;
  std::jthread thread_;
};

}  // namespace frun
