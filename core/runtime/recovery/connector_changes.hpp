#pragma once

#include "core/plan/plan.hpp"
#include "core/runtime/recovery/checkpoint.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// What must stay the same about a connector for as long as its state lives, in words. Where
/// they hide a secret, a checksum of the whole comes first.
std::string signature_of(const Pipeline& pipeline, const InputConnector& input);
std::string signature_of(const Pipeline& pipeline, const OutputConnector& output);
/// Also for a `signature` of early state, which lacks the output's key and placement.
bool is_unchanged(const Pipeline& pipeline, const OutputConnector& output,
                  const std::string& signature);
/// Whether `signature` is that of an output to a file with the name of `output`'s, in any format.
bool names_file_of(const Pipeline& pipeline, const OutputConnector& output,
                   std::string_view signature);

/// False for an output of which nobody expects that it holds what earlier runs wrote.
bool needs_whole_view(const OutputConnector& output);

/// A line for each way in which the pipeline's connectors cannot go on from the checkpoint. `plan`
/// is the one that would run.
std::vector<std::string> connector_changes(const Checkpoint& checkpoint, const Pipeline& pipeline,
                                           const Plan& plan);

}  // namespace frun
