#pragma once

#include <deque>

#include "core/runtime/circuit.hpp"
#include "core/runtime/sink_writer.hpp"

namespace frun {

/// A pipeline's sinks. Workers encode each step's changes, which are held back until `publish`.
class Outputs {
 public:
  /// Opens the sinks. The arguments must outlive this, which must outlive the circuit's steps.
  Outputs(Pipeline& pipeline, const Plan& plan, Circuit& circuit, Shutdown& shutdown);
  /// Delivers all that was published.
  ~Outputs();

  /// Hands the last step's output to the sinks; blocks while one is too far behind.
  void publish();

 private:
  class Encoding;

  SinkWriter& writer_for(OutputConnector& output, Shutdown& shutdown);

  std::deque<SinkWriter> writers_;
  SinkWriter* standard_output_ = nullptr;
  std::vector<std::unique_ptr<Encoding>> encodings_;
};

}  // namespace frun
