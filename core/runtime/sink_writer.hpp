#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

#include "core/runtime/shutdown.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// A thread that works on sinks, from a queue that is bounded in bytes. A sink that fails fails the
/// Shutdown, and what is queued after that is dropped.
class SinkWriter {
 public:
  using Job = std::function<void(Sink&)>;

  SinkWriter(size_t max_queued_bytes, Shutdown& shutdown);
  /// Delivers all that is queued, and closes the sinks.
  ~SinkWriter();

  /// Before the first `post`. Several outputs share a writer when they share a stream.
  void add_output(OutputConnector& output) { outputs_.push_back(&output); }
  void start();

  /// Queues a job that holds `bytes`; blocks while the queue is full.
  void post(OutputConnector& output, size_t bytes, Job job);

 private:
  struct Item {
    OutputConnector* output;
    Job job;
    size_t bytes;
  };

  void drain();
  void for_each_sink(void (Sink::*action)());

  size_t max_queued_bytes_;
  Shutdown& shutdown_;
  std::vector<OutputConnector*> outputs_;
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
