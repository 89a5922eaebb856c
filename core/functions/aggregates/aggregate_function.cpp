#include "core/functions/aggregates/aggregate_function.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/definitions.hpp"
#include "core/functions/coercion.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

const AggregateDefinitions& aggregate_definitions() {
  static const AggregateDefinitions definitions = [] {
    AggregateDefinitions all;
    define_counting_aggregates(all);
    define_summing_aggregates(all);
    define_extreme_aggregates(all);
    define_bitwise_aggregates(all);
    define_statistical_aggregates(all);
    define_ranked_aggregates(all);
    define_collecting_aggregates(all);
    return all;
  }();
  return definitions;
}

const AggregateDefinition* find_aggregate(std::string_view name) {
  for (const AggregateDefinition& definition : aggregate_definitions()) {
    const AggregateReference& reference = definition.reference;
    if (reference.name == name || std::ranges::count(reference.synonyms, name) > 0) {
      return &definition;
    }
  }
  return nullptr;
}

[[noreturn]] void refuse_aggregate_arguments(const AggregateRequest& request,
                                             std::string_view takes) {
  std::string given;
  for (const ExprPtr& arg : request.args) {
    given += (given.empty() ? "" : ", ") + arg->type.to_string();
  }
  throw DiagnosticError(request.span, fmt::format("cannot call {}({})", request.name, given),
                        fmt::format("{} takes {}", request.name, takes));
}

ExprPtr make_operand_row(std::vector<ExprPtr> items, const Span& span) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (size_t i = 0; i < items.size(); ++i) names.push_back(fmt::format("f{}", i));
  return make_row(std::move(items), names, span);
}

}  // namespace

Value AggregateFunction::empty_result() const {
  if (null_when_empty) return {};
  const std::unique_ptr<Accumulator> accumulator = make_accumulator(true);
  std::vector<uint64_t> zeros(accumulator->state_size() / sizeof(uint64_t));
  auto* state = reinterpret_cast<std::byte*>(zeros.data());
  RowMask failed;
  return accumulator->finish({{&state, 1}}, failed).value(0);
}

bool convert_to_number(ExprPtr& arg) {
  constexpr int kScaleOfText = kMaxDecimalPrecision / 2;
  if (arg->type.id == TypeId::Null) arg = implicit_cast(arg, kIntegerType);
  if (arg->type.is_text()) {
    arg = implicit_cast(arg, decimal_type(kMaxDecimalPrecision, kScaleOfText));
  }
  return arg->type.is_numeric();
}

void pack_arguments(AggregateRequest& call, std::vector<ExprPtr> items) {
  call.args = {make_operand_row(std::move(items), call.span)};
}

bool is_aggregate(std::string_view name) { return find_aggregate(name) != nullptr; }

BoundAggregate bind_aggregate_call(const AggregateRequest& request) {
  const AggregateDefinition* definition = find_aggregate(request.name);
  if (definition == nullptr) {
    throw DiagnosticError(request.span,
                          fmt::format("there is no aggregate function \"{}\"", request.name));
  }
  if (request.ignore_nulls && !definition->takes_ignore_nulls) {
    throw DiagnosticError(request.span, fmt::format("{} does not take {} NULLS", request.name,
                                                    *request.ignore_nulls ? "IGNORE" : "RESPECT"));
  }
  AggregateRequest call = request;
  std::optional<AggregateFunction> function = definition->bind(call);
  if (!function) refuse_aggregate_arguments(request, definition->takes);
  function->name.insert(0, definition->reference.name);
  const auto kept = std::make_shared<AggregateRequest>(request);
  kept->name = definition->reference.name;
  function->request = kept;

  // An accumulator does not look at arguments past its own, but DISTINCT does.
  if (!call.distinct && !call.within_distinct.empty() && !function->ignores_duplicates) {
    call.args.push_back(make_operand_row(call.within_distinct, call.span));
    call.distinct = true;
  }
  const bool distinct = call.distinct && !function->ignores_duplicates;
  return {*std::move(function), std::move(call.args), distinct};
}

AggregateFunction resolve_aggregate(std::string_view name, std::span<const DataType> args,
                                    const Span& span) {
  AggregateRequest request{.name = name, .span = span};
  for (const DataType& type : args) {
    request.args.push_back(make_column(request.args.size(), type, true, span));
  }
  BoundAggregate bound = bind_aggregate_call(request);
  FRUN_ASSERT(bound.args == request.args);
  return std::move(bound.function);
}

std::vector<AggregateReference> aggregate_reference() {
  std::vector<AggregateReference> reference;
  reference.reserve(aggregate_definitions().size());
  for (const AggregateDefinition& definition : aggregate_definitions()) {
    reference.push_back(definition.reference);
  }
  return reference;
}

}  // namespace frun
