#include "core/plan/time/backward_reach.hpp"

#include <algorithm>

namespace frun {
namespace {

bool has_frame(const WindowCall& call) { return call.kind >= WindowKind::FirstValue; }

}  // namespace

bool looks_only_back(const WindowNode& window) {
  if (window.window.order.empty() || window.window.order[0].descending) return false;
  return std::ranges::all_of(window.calls, [](const WindowCall& call) {
    if (has_frame(call)) return !call.frame.end.unbounded && !call.frame.end.follows();
    return call.kind <= WindowKind::DenseRank || call.kind == WindowKind::Lag;
  });
}

std::optional<BackwardReach> backward_reach(const WindowNode& window) {
  BackwardReach reach;
  for (const WindowCall& call : window.calls) {
    const Frame& frame = call.frame;
    if (call.kind == WindowKind::Lag && !call.ignore_nulls) {
      reach.rows = std::max(reach.rows, call.number);
    } else if (call.kind == WindowKind::LastValue && call.ignore_nulls && frame.start.unbounded &&
               frame.end.is_current() && frame.exclusion == FrameExclusion::None) {
      reach.carried.push_back(&call);
    } else if (!has_frame(call) || frame.start.unbounded || frame.unit == FrameUnit::Groups) {
      return std::nullopt;
    } else if (frame.unit == FrameUnit::Rows) {
      reach.rows = std::max(reach.rows, static_cast<int64_t>(-frame.start.offset));
    } else {
      reach.range.offset = std::min(reach.range.offset, frame.start.offset);
      reach.range.float_offset = std::min(reach.range.float_offset, frame.start.float_offset);
    }
  }
  return reach;
}

}  // namespace frun
