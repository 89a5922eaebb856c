#include "core/functions/windows/frame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/data/calendar.hpp"
#include "core/data/decimal.hpp"
#include "core/functions/coercion.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

using BoundKind = WrittenBound::Kind;

/// Farther than any partition is long, and safe to add to a position.
constexpr int128 kMaxRowsOffset = int128{1} << 61;

/// An offset in the units of the ORDER BY column, which need not be whole.
struct Distance {
  int128 numerator;
  int128 denominator = 1;
};

const Value& constant_offset(const Expr& offset) {
  if (offset.kind != ExprKind::Constant || is_null(offset.value)) {
    throw DiagnosticError(offset.span, "a frame's offset must be a constant that is not NULL");
  }
  return offset.value;
}

int128 stored_offset(const Expr& offset) {
  const Value& value = constant_offset(offset);
  const auto* narrow = std::get_if<int64_t>(&value);
  return narrow != nullptr ? *narrow : std::get<int128>(value);
}

Distance rows_distance(const Expr& offset) {
  const int128 one = power_of_ten(offset.type.scale);
  if (!is_exact(offset.type) || stored_offset(offset) % one != 0) {
    throw DiagnosticError(offset.span, "an offset of ROWS or GROUPS must be a whole number");
  }
  return {std::min(stored_offset(offset) / one, kMaxRowsOffset)};
}

Distance exact_distance(ExprPtr offset, int scale) {
  if (offset->type.is_float()) {
    offset =
        make_cast(offset, decimal_type(kMaxDecimalPrecision, std::max(scale, 10)), offset->span);
  }
  const Decimal value{stored_offset(*offset), offset->type.scale};
  if (value.scale >= scale) return {value.digits, power_of_ten(value.scale - scale)};
  const std::optional<int128> digits = rescale(value, scale);
  if (!digits) throw DiagnosticError(offset->span, "the frame's offset is too large");
  return {*digits};
}

[[noreturn]] void refuse_range_offset(const Expr& offset, const DataType& key) {
  const char* hint = "";
  if (key.is_numeric()) {
    hint = "write a number";
  } else if (offset.type.id == TypeId::LongInterval) {
    hint = "months differ in length; write an interval of days";
  } else if (key.physical() == Physical::Int64) {
    hint = "write an interval, such as INTERVAL '1' DAY";
  }
  throw DiagnosticError(offset.span,
                        fmt::format("a RANGE offset of type {} is not supported for ORDER BY a {}",
                                    offset.type.to_string(), key.to_string()),
                        hint);
}

Distance range_distance(const ExprPtr& offset, const DataType& key) {
  if (is_exact(key) && offset->type.is_numeric()) return exact_distance(offset, key.scale);
  if (key.is_interval() && key.id == offset->type.id) return {stored_offset(*offset)};
  if (offset->type.id == TypeId::ShortInterval) {
    if (key.id == TypeId::Date) return {stored_offset(*offset), kMicrosPerDay};
    if (key.id == TypeId::Time) return {stored_offset(*offset) * kNanosPerMicro};
    if (key.is_timestamp()) return {stored_offset(*offset)};
  }
  refuse_range_offset(*offset, key);
}

/// A fraction is rounded by `inward`, so that the frame gains no row.
FrameBound resolve_bound(FrameUnit unit, const WrittenBound& bound, Rounding inward,
                         std::span<const ExprPtr> order) {
  if (bound.kind == BoundKind::CurrentRow) return {};
  if (!bound.offset) return {.unbounded = true};
  const Expr& offset = *bound.offset;
  constant_offset(offset);
  if (unit == FrameUnit::Range && order.size() != 1) {
    throw DiagnosticError(offset.span, "a RANGE offset needs ORDER BY with exactly one expression",
                          "use ROWS to count rows instead");
  }
  const int sign = bound.kind == BoundKind::Preceding ? -1 : 1;
  if (unit == FrameUnit::Range && order[0]->type.is_float() && offset.type.is_numeric()) {
    const double distance = std::get<double>(make_cast(bound.offset, kDoubleType)->value);
    if (distance >= 0 && std::isfinite(distance)) return {.float_offset = sign * distance};
  } else {
    const auto [numerator, denominator] = unit != FrameUnit::Range
                                              ? rows_distance(offset)
                                              : range_distance(bound.offset, order[0]->type);
    if (numerator >= 0) return {.offset = divide_rounded(sign * numerator, denominator, inward)};
  }
  throw DiagnosticError(offset.span, "a frame's offset must be finite, and not negative");
}

std::string bound_to_string(const FrameBound& bound, std::string_view outward) {
  if (bound.unbounded) return fmt::format("UNBOUNDED {}", outward);
  if (bound.is_current()) return "CURRENT ROW";
  return (bound.offset != 0 ? fmt::format("{}", magnitude(bound.offset))
                            : fmt::format("{}", std::abs(bound.float_offset))) +
         (bound.precedes() ? " PRECEDING" : " FOLLOWING");
}

}  // namespace

std::string Frame::to_string() const {
  constexpr std::array kUnits{"ROWS", "RANGE", "GROUPS"};
  constexpr std::array kExclusions{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"};
  return fmt::format("{} BETWEEN {} AND {}{}", kUnits[static_cast<size_t>(unit)],
                     bound_to_string(start, "PRECEDING"), bound_to_string(end, "FOLLOWING"),
                     kExclusions[static_cast<size_t>(exclusion)]);
}

Frame resolve_frame(FrameUnit unit, const WrittenBound& start, const WrittenBound& end,
                    std::span<const ExprPtr> order, const Span& span) {
  if (start.kind == BoundKind::UnboundedFollowing || end.kind == BoundKind::UnboundedPreceding ||
      start.kind > end.kind) {
    throw DiagnosticError(span, "the frame starts after its end");
  }
  Frame frame{unit, resolve_bound(unit, start, Rounding::Up, order),
              resolve_bound(unit, end, Rounding::Down, order)};
  if (frame.start.unbounded && frame.end.unbounded) frame.unit = FrameUnit::Range;
  return frame;
}

}  // namespace frun
