#pragma once

#include "core/runtime/recovery/checkpoint.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// What must stay the same about a connector for as long as its state lives, in words.
std::string signature_of(const Pipeline& pipeline, const InputConnector& input);
std::string signature_of(const Pipeline& pipeline, const OutputConnector& output);

/// A line for each way in which the pipeline's connectors cannot go on from the checkpoint.
std::vector<std::string> connector_changes(const Checkpoint& checkpoint, const Pipeline& pipeline);

}  // namespace frun
