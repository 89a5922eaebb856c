#include "core/functions/aggregates/aggregate_function.hpp"

#include <fmt/core.h>

#include "core/functions/aggregates/definitions.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

const AggregateDefinitions& aggregate_definitions() {
  static const AggregateDefinitions definitions = [] {
    AggregateDefinitions all;
    define_counting_aggregates(all);
    define_summing_aggregates(all);
    define_extreme_aggregates(all);
    return all;
  }();
  return definitions;
}

const AggregateDefinition* find_aggregate(std::string_view name) {
  for (const AggregateDefinition& definition : aggregate_definitions()) {
    if (definition.name == name) return &definition;
  }
  return nullptr;
}

}  // namespace

bool is_aggregate(std::string_view name) { return find_aggregate(name) != nullptr; }

AggregateFunction resolve_aggregate(std::string_view name, std::span<const DataType> args,
                                    const Span& span) {
  const AggregateDefinition* definition = find_aggregate(name);
  if (definition == nullptr) {
    throw DiagnosticError(span, fmt::format("there is no aggregate function \"{}\"", name));
  }
  std::optional<AggregateFunction> function = definition->resolve(args);
  if (!function) {
    std::string given;
    for (const DataType& type : args) given += (given.empty() ? "" : ", ") + type.to_string();
    throw DiagnosticError(span, fmt::format("cannot call {}({})", name, given),
                          fmt::format("{} takes {}", name, definition->takes));
  }
  function->name = name;
  return *function;
}

std::vector<AggregateReference> aggregate_reference() {
  std::vector<AggregateReference> reference;
  for (const AggregateDefinition& definition : aggregate_definitions()) {
    reference.push_back({definition.name, definition.summary});
  }
  return reference;
}

}  // namespace frun
