#pragma once

#include <optional>

#include "core/functions/aggregates/aggregate_function.hpp"

namespace frun {

struct AggregateDefinition {
  std::string_view name;
  /// What it takes, for messages: "one number".
  std::string_view takes;
  std::string_view summary;
  /// Gives nothing if the types do not fit. Need not set the name.
  std::optional<AggregateFunction> (*resolve)(std::span<const DataType> args);
};

using AggregateDefinitions = std::vector<AggregateDefinition>;

void define_counting_aggregates(AggregateDefinitions& definitions);
void define_summing_aggregates(AggregateDefinitions& definitions);
void define_extreme_aggregates(AggregateDefinitions& definitions);

}  // namespace frun
