#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/data/types.hpp"
#include "core/sql/source_text.hpp"

namespace frun {

class Accumulator;

/// An aggregate function, resolved for the types of its arguments. It ignores rows in which an
/// argument is NULL.
struct AggregateFunction {
  std::string name;
  DataType type;
  /// Gives NULL for no rows, where COUNT gives 0.
  bool null_when_empty = true;
  /// DISTINCT makes no difference, as for MIN.
  bool ignores_duplicates = false;
  /// The result may not fit its type.
  bool can_fail = false;
  /// Keeps every distinct value of a group, unless the input is append-only.
  bool keeps_values = false;
  std::function<std::unique_ptr<Accumulator>(bool append_only)> make_accumulator;
};

/// Whether the lower-case `name` is that of an aggregate function.
bool is_aggregate(std::string_view name);

/// COUNT(*) is "count" with no arguments. Throws DiagnosticError at `span` if the types do not fit.
AggregateFunction resolve_aggregate(std::string_view name, std::span<const DataType> args,
                                    const Span& span);

struct AggregateReference {
  std::string_view name;
  std::string_view summary;
};

/// Every aggregate function, for the manual.
std::vector<AggregateReference> aggregate_reference();

}  // namespace frun
