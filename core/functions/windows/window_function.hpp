#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/functions/aggregates/aggregate_function.hpp"
#include "core/functions/expr.hpp"
#include "core/functions/windows/frame.hpp"

namespace frun {

enum class WindowKind : uint8_t {
  RowNumber,
  Rank,
  DenseRank,
  Ntile,
  PercentRank,
  CumeDist,
  Lag,
  Lead,
  FirstValue,
  LastValue,
  NthValue,
  Aggregate,
};

/// A function over the sorted rows of a partition. PARTITION BY and ORDER BY belong to the plan's
/// node, which may hold many calls.
struct WindowCall {
  WindowKind kind = WindowKind::RowNumber;
  std::string name;
  DataType type;
  bool nullable = true;
  /// Input columns. LAG and LEAD have the value, and perhaps its default.
  std::vector<size_t> args;
  /// The offset of LAG and LEAD, which is not negative; the N of NTILE and NTH_VALUE.
  int64_t number = 0;
  bool ignore_nulls = false;
  /// The default one for functions that ignore it, so that equal calls compare equal.
  Frame frame;

  /// These three are for WindowKind::Aggregate. The filter is a BOOLEAN column.
  AggregateFunction aggregate;
  std::optional<size_t> filter;
  bool distinct = false;

  Span span;

  bool can_fail() const { return kind == WindowKind::Aggregate && aggregate.can_fail; }
  /// Ignores the span.
  bool operator==(const WindowCall& other) const;
};

/// Whether the lower-case `name` is that of a function that needs OVER, so is not an aggregate.
bool is_window_function(std::string_view name);

/// Type-checks a call of such a function, and throws DiagnosticError at `span`.
///
/// Constants such as LAG's offset move from `args` into the call, and the rest are converted as
/// needed. The caller makes columns of those, and lists them in the call's `args`.
WindowCall resolve_window(std::string_view name, std::vector<ExprPtr>& args, const Frame& frame,
                          bool ignore_nulls, const Span& span);

/// An aggregate over a frame. `args` are its arguments, whose columns the caller lists in the call.
WindowCall make_window_aggregate(AggregateFunction function, std::span<const ExprPtr> args,
                                 std::optional<size_t> filter, bool distinct, const Frame& frame,
                                 const Span& span);

/// As SQL, with columns named by `input`, and the frame unless it is the default one.
std::string window_call_to_string(const WindowCall& call, const Schema& input);

}  // namespace frun
