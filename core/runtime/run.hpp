#pragma once

#include <stop_token>

#include "core/connector/file_system.hpp"
#include "core/plan/plan.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

class PipelineControl;

struct RunOutcome {
  enum class End : uint8_t {
    InputsEnded,   ///< Under --once, or standard input was the only input.
    Stopped,       ///< By the stop token; all that had been read was delivered.
    OutputClosed,  ///< The reader of standard output went away.
  };

  End end = End::InputsEnded;
  uint64_t rejected_records = 0;
};

/// Opens the connectors and runs steps until the end. `plan` must have every view that has an
/// output. Where state is kept, recovers first, and throws a DiagnosticError if it is of another
/// program. Throws RunError on failure, after delivering the steps before it. The caller ignores
/// SIGPIPE and SIGXFSZ. Other threads may use `control`, which was made for this pipeline.
RunOutcome run_pipeline(Pipeline& pipeline, const Plan& plan, const std::stop_token& stop,
                        PipelineControl& control, FileSystem& files = local_file_system());

}  // namespace frun
