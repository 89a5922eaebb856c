#include "core/plan/time/windows.hpp"

#include "core/functions/coercion.hpp"

namespace frun {
namespace {

ExprPtr microseconds_constant(int64_t count) { return make_constant(kDayToSecondType, count); }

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

}  // namespace frun
