#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/functions/expr.hpp"
#include "core/functions/fault.hpp"

namespace frun {

class Accumulator;
struct AggregateRequest;

/// An aggregate function, resolved for its arguments. It ignores rows in which an argument is NULL:
/// a value whose NULLs count, such as that of ARRAY_AGG, reaches it inside a ROW.
struct AggregateFunction {
  /// With its constants and sort directions, as in "percentile_cont[0.5]". Two functions of one
  /// name give the same result for the same arguments.
  std::string name;
  DataType type;
  /// Gives NULL for no rows, where COUNT gives 0.
  bool null_when_empty = true;
  /// May give NULL even for some rows, as VAR_SAMP does for one.
  bool null_with_rows = false;
  /// DISTINCT makes no difference, as for MIN.
  bool ignores_duplicates = false;
  /// A group may have no result, for the reason `fault`.
  bool can_fail = false;
  Fault fault = Fault::Overflow;
  /// Keeps every distinct value of a group, unless the input is append-only.
  bool keeps_values = false;
  /// Keeps them even then.
  bool always_keeps_values = false;
  /// Lists its rows. Further arguments of nested types may be added, which sort those that it
  /// would otherwise sort by value.
  bool lists_rows = false;
  std::function<std::unique_ptr<Accumulator>(bool append_only)> make_accumulator;
  /// Binding this again gives the same function.
  std::shared_ptr<const AggregateRequest> request;

  bool nullable(bool may_be_empty) const {
    return null_with_rows || (null_when_empty && may_be_empty);
  }
  /// The result for no rows: NULL, 0, or an empty ARRAY or MAP.
  Value empty_result() const;
};

/// Whether the lower-case `name` is that of an aggregate function.
bool is_aggregate(std::string_view name);

/// A call as it was written, with bound expressions. COUNT(*) is "count" with no arguments.
///
/// For subqueries there are also "single_value"(x), which fails on more than one row, and
/// "map_agg"(key, value).
struct AggregateRequest {
  struct Order {
    ExprPtr key;
    bool descending = false;
    bool nulls_first = false;
  };

  std::string_view name;
  std::vector<ExprPtr> args;
  /// Inside the parentheses, or WITHIN GROUP.
  std::vector<Order> order_by;
  bool distinct = false;
  /// IGNORE NULLS, or RESPECT NULLS if false.
  std::optional<bool> ignore_nulls;
  Span span;
  /// The keys of WITHIN DISTINCT.
  std::vector<ExprPtr> within_distinct;
};

struct BoundAggregate {
  AggregateFunction function;
  /// What the caller makes columns of, in place of the request's arguments and sort keys.
  std::vector<ExprPtr> args;
  /// Over `args`. False where it makes no difference.
  bool distinct = false;
};

/// Checks and converts the arguments. Throws DiagnosticError at the request's span.
BoundAggregate bind_aggregate_call(const AggregateRequest& request);

/// The same for a function that takes columns of these types as they are, such as COUNT or MAX.
AggregateFunction resolve_aggregate(std::string_view name, std::span<const DataType> args,
                                    const Span& span);

struct AggregateReference {
  std::string_view name;
  std::vector<std::string_view> synonyms;
  /// Such as "(y, x)".
  std::string_view parameters;
  std::string_view summary;
  /// A call over `kAggregateExampleRows`, and its result as JSON.
  std::string_view example;
  std::string_view result;
};

inline constexpr std::string_view kAggregateExampleRows =
    "(VALUES (1, 2e0, 'a'), (2, 4e0, 'b'), (2, 6e0, 'c'), (7, 8e0, NULL)) AS t(n, x, s)";

/// Every aggregate function, for the manual.
std::vector<AggregateReference> aggregate_reference();

}  // namespace frun
