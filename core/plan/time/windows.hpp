#pragma once

#include "core/plan/node.hpp"

// Expressions for the edges of tumbling and hopping windows.

namespace frun {

/// The start of the tumbling window of `size` microseconds that has `time`.
ExprPtr tumble(ExprPtr time, int64_t size, int64_t offset, const Span& span = {});
ExprPtr later_by(ExprPtr time, int64_t microseconds, const Span& span = {});
/// The start of the first hopping window that ends after `time`.
ExprPtr first_window(const TimeNode::Hop& hop, ExprPtr time);

}  // namespace frun
