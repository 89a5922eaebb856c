#include "core/functions/clock.hpp"

#include <algorithm>

namespace frun {

ExprPtr make_now(Span span) {
  return std::make_shared<const Expr>(Expr{.kind = ExprKind::Call,
                                           .type = {TypeId::Timestamp},
                                           .nullable = false,
                                           .name = "now",
                                           .span = std::move(span)});
}

bool is_now(const Expr& expr) { return !expr.kernel && expr.name == "now"; }

bool reads_clock(const Expr& expr) {
  return is_now(expr) ||
         std::ranges::any_of(expr.args, [](const ExprPtr& arg) { return reads_clock(*arg); });
}

}  // namespace frun
