#include "core/plan/time/windows.hpp"

#include <algorithm>

namespace frun {
namespace {

ExprPtr microseconds_constant(int64_t count) {
  return make_constant({.id = TypeId::ShortInterval,
                        .first_unit = IntervalUnit::Day,
                        .last_unit = IntervalUnit::Second},
                       count);
}

bool has_frame(const WindowCall& call) { return call.kind >= WindowKind::FirstValue; }

}  // namespace

ExprPtr tumble(ExprPtr time, int64_t size, int64_t offset, const Span& span) {
  return make_call("tumble",
                   {std::move(time), microseconds_constant(size), microseconds_constant(offset)},
                   span);
}

ExprPtr later_by(ExprPtr time, int64_t microseconds, const Span& span) {
  return make_call("+", {std::move(time), microseconds_constant(microseconds)}, span);
}

ExprPtr first_window(const TimeNode::Hop& hop, ExprPtr time) {
  return tumble(later_by(std::move(time), hop.slide - hop.size), hop.slide, hop.offset);
}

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
    } else if (call.kind == WindowKind::LastValue && call.ignore_nulls && frame.end.is_current() &&
               frame.exclusion == FrameExclusion::None) {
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
