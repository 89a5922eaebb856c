#pragma once

#include <deque>
#include <future>

#include "core/runtime/circuit.hpp"
#include "core/runtime/sink_writer.hpp"

namespace frun {

class FileSystem;
class Journal;
class StoredState;

/// A pipeline's sinks. Workers encode each step's changes, which are held back until `publish`.
class Outputs {
 public:
  /// All must outlive the outputs. The pointers are null unless state is kept.
  struct Context {
    Shutdown& shutdown;
    FileSystem& files;
    const StoredState* state;
    Journal* journal;
    /// One for each output.
    std::deque<OutputMeter>& meters;
  };

  /// Opens the sinks. The arguments must outlive this, which must outlive the circuit's steps.
  Outputs(Pipeline& pipeline, const Plan& plan, Circuit& circuit, const Context& context);
  /// Delivers all that was published.
  ~Outputs();

  /// Hands the last step's output to the sinks, which write it once the journal has `step`.
  /// Blocks while one is too far behind.
  void publish(uint64_t step);

  void end_replay();
  /// For each output, its mark once it holds all that was published. If a sink fails, so has the
  /// Shutdown by the time that its future throws.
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
  };

  void open(Output& output, const SinkContext& context) const;
  SinkWriter& writer_for(OutputConnector& output, OutputMeter& meter);

  Context context_;
  std::deque<SinkWriter> writers_;
  SinkWriter* standard_output_ = nullptr;
  std::vector<Output> outputs_;
};

}  // namespace frun
