// Aggregates that count rows: COUNT, COUNTIF, BOOL_AND and BOOL_OR.

#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/definitions.hpp"

namespace frun {
namespace {

struct CountRows {
  using Input = void;
  using State = int64_t;

  void add(State& count, int64_t weight) const { count += weight; }
  void merge(State& count, const State& other, StateHeap&) const { count += other; }
  void finish(const State& count, FoldResult result) const { result.set(count); }
};

enum class TruthResult : uint8_t { CountTrue, All, Any };

template <TruthResult kResult>
struct CountTruth {
  using Input = bool;
  struct State {
    int64_t rows;
    int64_t true_rows;
  };

  void add(State& state, bool value, int64_t weight, StateHeap&) const {
    state.rows += weight;
    state.true_rows += weight * int64_t{value};
  }
  void merge(State& state, const State& other, StateHeap&) const {
    state.rows += other.rows;
    state.true_rows += other.true_rows;
  }
  void finish(const State& state, FoldResult result) const {
    if constexpr (kResult == TruthResult::CountTrue) {
      result.set(state.true_rows);
    } else if (state.rows != 0) {
      result.set(kResult == TruthResult::All ? state.true_rows == state.rows
                                             : state.true_rows != 0);
    }
  }
};

std::optional<AggregateFunction> resolve_count(std::span<const DataType> /*args*/) {
  static constexpr DataType kType{TypeId::BigInt};
  return AggregateFunction{.type = kType, .null_when_empty = false, .make_accumulator = [](bool) {
                             return make_fold(CountRows(), kType);
                           }};
}

template <TruthResult kResult>
std::optional<AggregateFunction> resolve_truth(std::span<const DataType> args) {
  if (args.size() != 1 || args[0].physical() != Physical::Bool) return std::nullopt;
  constexpr bool kCounts = kResult == TruthResult::CountTrue;
  static constexpr DataType kType{kCounts ? TypeId::BigInt : TypeId::Boolean};
  return AggregateFunction{
      .type = kType,
      .null_when_empty = !kCounts,
      .ignores_duplicates = !kCounts,
      .make_accumulator = [](bool) { return make_fold(CountTruth<kResult>(), kType); }};
}

}  // namespace

void define_counting_aggregates(AggregateDefinitions& definitions) {
  definitions.push_back({"count", "* or any values",
                         "The number of rows, or of those in which no argument is NULL.",
                         resolve_count});
  definitions.push_back({"countif", "one BOOLEAN", "The number of TRUE values.",
                         resolve_truth<TruthResult::CountTrue>});
  for (const std::string_view name : {"bool_and", "every", "logical_and"}) {
    definitions.push_back(
        {name, "one BOOLEAN", "Whether every value is TRUE.", resolve_truth<TruthResult::All>});
  }
  for (const std::string_view name : {"bool_or", "some", "logical_or"}) {
    definitions.push_back(
        {name, "one BOOLEAN", "Whether any value is TRUE.", resolve_truth<TruthResult::Any>});
  }
}

}  // namespace frun
