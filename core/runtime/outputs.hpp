#pragma once

#include <deque>

#include "core/runtime/circuit.hpp"
#include "core/runtime/sink_writer.hpp"

namespace frun {

class FileSystem;
class Journal;
class RejectsFile;
class StoredState;

/// A pipeline's sinks. Workers encode each step's changes, which are held back until `publish`.
class Outputs {
 public:
  using Clock = std::chrono::steady_clock;

  /// All must outlive the outputs. The pointers are null unless state is kept.
  struct Context {
    Shutdown& shutdown;
    FileSystem& files;
    RejectsFile& rejects;
    const StoredState* state;
    Journal* journal;
    /// One for each output.
    std::deque<OutputMeter>& meters;
    /// The output must not depend on timing, so buffers have no time limit.
    bool is_repeatable;
  };

  /// Opens the sinks. The arguments must outlive this, which must outlive the circuit's steps.
  Outputs(Pipeline& pipeline, const Plan& plan, Circuit& circuit, const Context& context);
  /// Delivers all that was published.
  ~Outputs();

  /// When a step must run, even without input, to empty a buffer.
  std::optional<Clock::time_point> deadline() const;
  /// Before a step: tells each buffer when to empty. The `last` step empties all but those that
  /// are paused.
  void prepare_step(bool last);
  /// After it: the outputs whose buffers hold changes.
  std::vector<std::string> holding() const;
  /// Before a step is replayed, with what `holding` gave after it.
  void prepare_replay(const std::vector<std::string>& holding);

  /// Hands the last step's output to the sinks, which write it once the journal has `step`.
  /// Blocks while one is too far behind.
  void publish(uint64_t step);
  /// Calls `done`, on any thread, once every sink has delivered all that was published; never if
  /// one fails first.
  void when_delivered(const std::function<void()>& done);

  void end_replay();
  /// For each output, as SinkWriter::checkpoint.
  std::vector<std::future<std::string>> checkpoint();

 private:
  class Encoding;
  struct Output {
    OutputConnector& connector;
    OutputMeter& meter;
    SinkWriter& writer;
    /// Null for a sink that discards.
    std::unique_ptr<Encoding> encoding;
    /// The sink has had the steps up to this one.
    std::optional<uint64_t> committed_step;
    /// Null without one. The circuit owns it.
    ChangeBuffer* buffer = nullptr;
    /// When what the buffer holds must be written.
    std::optional<Clock::time_point> due;
  };

  void open(Output& output, const SinkContext& context) const;
  Outlet outlet_for(const OutputConnector& output, const EncodeTarget& target,
                    const std::vector<size_t>& key) const;
  void post_changes(Output& output, uint64_t step) const;
  void review_buffer(Output& output, uint64_t step) const;
  SinkWriter& writer_for(OutputConnector& output, OutputMeter& meter);

  Context context_;
  std::deque<SinkWriter> writers_;
  SinkWriter* standard_output_ = nullptr;
  std::vector<Output> outputs_;
};

}  // namespace frun
