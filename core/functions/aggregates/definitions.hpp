#pragma once

#include <optional>

#include "core/functions/aggregates/aggregate_function.hpp"

namespace frun {

/// One aggregate function, with its entry in the manual.
struct AggregateDefinition {
  /// Replaces the call's arguments by those that the accumulator reads. Gives nothing if their
  /// types do not fit. The name in the result is only what follows the function's own.
  using Binder = std::function<std::optional<AggregateFunction>(AggregateRequest& call)>;

  AggregateReference reference;
  /// What it takes, for messages: "one number".
  std::string_view takes;
  Binder bind;
  bool takes_ignore_nulls = false;
};

using AggregateDefinitions = std::vector<AggregateDefinition>;

void define_counting_aggregates(AggregateDefinitions& definitions);
void define_summing_aggregates(AggregateDefinitions& definitions);
void define_extreme_aggregates(AggregateDefinitions& definitions);
void define_bitwise_aggregates(AggregateDefinitions& definitions);
void define_statistical_aggregates(AggregateDefinitions& definitions);
void define_ranked_aggregates(AggregateDefinitions& definitions);
void define_collecting_aggregates(AggregateDefinitions& definitions);

/// Converts a bare NULL or a string to a number, and tells whether `arg` is one now.
bool convert_to_number(ExprPtr& arg);
/// Replaces the call's arguments by one ROW of `items`, which is never NULL.
void pack_arguments(AggregateRequest& call, std::vector<ExprPtr> items);

}  // namespace frun
