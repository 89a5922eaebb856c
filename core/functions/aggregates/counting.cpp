// Aggregates that count rows: COUNT, COUNTIF, REGR_COUNT, BOOL_AND and BOOL_OR.

#include <bit>

#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/definitions.hpp"
#include "core/functions/coercion.hpp"

namespace frun {
namespace {

struct CountRows {
  using Input = void;
  using State = int64_t;

  void add(State& count, int64_t weight) const { count += weight; }
  void merge(State& count, const State& other, StateHeap&) const { count += other; }
  void finish(const State& count, FoldResult result) const { result.set(count); }
  void save(const State& count, Packer& out) const { out.put(count); }
  void restore(State& count, Unpacker& in, StateHeap&) const { count = in.take<int64_t>(); }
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
  void save(const State& state, Packer& out) const { out.put(state.rows, state.true_rows); }
  void restore(State& state, Unpacker& in, StateHeap&) const {
    state = {in.take<int64_t>(), in.take<int64_t>()};
  }
};

/// BOOL_AND or BOOL_OR where rows are only added. It is saved as CountTruth is.
struct RunningTruth {
  using Input = bool;
  /// The values that were seen.
  using State = uint8_t;
  static constexpr State kFalse = 1;
  static constexpr State kTrue = 2;

  bool needs_all;

  void add(State& seen, bool value, int64_t, StateHeap&) const { seen |= value ? kTrue : kFalse; }
  void merge(State& seen, State other, StateHeap&) const { seen |= other; }
  void finish(State seen, FoldResult result) const {
    if (seen != 0) result.set(needs_all ? seen == kTrue : seen != kFalse);
  }
  void save(State seen, Packer& out) const {
    out.put(int64_t{std::popcount(seen)}, int64_t{seen >= kTrue});
  }
  void restore(State& seen, Unpacker& in, StateHeap&) const {
    const auto rows = in.take<int64_t>();
    const auto true_rows = in.take<int64_t>();
    seen = (true_rows != 0 ? kTrue : 0) | (true_rows != rows ? kFalse : 0);
  }
};

AggregateFunction row_count() {
  return {.type = kBigIntType, .null_when_empty = false, .make_accumulator = [](bool) {
            return make_fold(CountRows(), kBigIntType);
          }};
}

std::optional<AggregateFunction> bind_pair_count(AggregateRequest& call) {
  if (call.args.size() != 2) return std::nullopt;
  return row_count();
}

template <TruthResult kResult>
std::optional<AggregateFunction> bind_truth(AggregateRequest& call) {
  if (call.args.size() != 1 || call.args[0]->type.physical() != Physical::Bool) return std::nullopt;
  constexpr bool kCounts = kResult == TruthResult::CountTrue;
  // Feldera reads COUNTIF as COUNT(*) with a FILTER, and drops its DISTINCT.
  call.distinct = false;
  static constexpr DataType kType = kCounts ? kBigIntType : kBooleanType;
  return AggregateFunction{
      .type = kType,
      .null_when_empty = !kCounts,
      .ignores_duplicates = !kCounts,
      .make_accumulator = [](bool append_only) {
        return append_only && !kCounts ? make_fold(RunningTruth{kResult == TruthResult::All}, kType)
                                       : make_fold(CountTruth<kResult>(), kType);
      }};
}

}  // namespace

void define_counting_aggregates(AggregateDefinitions& definitions) {
  definitions.push_back({{"count",
                          {},
                          "(* | value, ...)",
                          "The number of rows, or of those in which no argument is NULL.",
                          "COUNT(s)",
                          "3"},
                         "* or any values",
                         [](AggregateRequest&) { return row_count(); }});
  definitions.push_back({{"countif",
                          {},
                          "(condition)",
                          "The number of TRUE values. As in Feldera, `DISTINCT` has no effect.",
                          "COUNTIF(n = 2)",
                          "2"},
                         "one BOOLEAN",
                         bind_truth<TruthResult::CountTrue>});
  definitions.push_back({{"regr_count",
                          {},
                          "(y, x)",
                          "The number of rows in which neither is NULL.",
                          "REGR_COUNT(n, x)",
                          "4"},
                         "two values",
                         bind_pair_count});
  definitions.push_back({{"bool_and",
                          {"every", "logical_and"},
                          "(condition)",
                          "Whether every value is TRUE.",
                          "BOOL_AND(n > 1)",
                          "false"},
                         "one BOOLEAN",
                         bind_truth<TruthResult::All>});
  definitions.push_back({{"bool_or",
                          {"some", "logical_or"},
                          "(condition)",
                          "Whether any value is TRUE.",
                          "BOOL_OR(n > 1)",
                          "true"},
                         "one BOOLEAN",
                         bind_truth<TruthResult::Any>});
}

}  // namespace frun
