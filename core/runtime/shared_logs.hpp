#pragma once

#include "core/runtime/input_queues.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// Lets the sources that follow one log join each other, and sets the `log` of their `limits`.
void join_shared_logs(const Pipeline& pipeline, std::span<InputQueues::Limits> limits);

}  // namespace frun
