// Aggregates that pick a least or greatest value. They keep one value for each group where rows
// are only added, and else every distinct value.

#include "core/data/nested.hpp"
#include "core/data/ticks.hpp"
#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/definitions.hpp"
#include "core/functions/aggregates/value_counts.hpp"

namespace frun {
namespace {

template <class T, bool kMax>
struct RunningExtreme {
  using Input = T;
  struct State {
    KeptValue<T> best;
    /// Counts no further than 2, so that more rows with the same extreme leave the same bytes.
    int64_t rows;
  };

  void add(State& state, const T& value, int64_t weight, StateHeap& heap) const {
    const T best = state.best.get();
    if (state.rows == 0 || (kMax ? sql_less(best, value) : sql_less(value, best))) {
      state.best.release(heap);
      state.best = {value, heap};
    }
    state.rows = std::min<int64_t>(state.rows + weight, 2);
  }
  void merge(State& state, const State& other, StateHeap& heap) const {
    if (other.rows != 0) add(state, other.best.get(), other.rows, heap);
  }
  void destroy(State& state, StateHeap& heap) const { state.best.release(heap); }
  void save(const State& state, Packer& out) const { out.put(state.best.get(), state.rows); }
  void restore(State& state, Unpacker& in, StateHeap& heap) const {
    state = {{in.take<T>(), heap}, in.take<int64_t>()};
  }

  int64_t rows(const State& state) const { return state.rows; }
  T pick(const State& state) const { return state.best.get(); }
};

/// The same in one word, for a type that never has the tick INT64_MIN.
template <class T>
struct WordExtreme {
  using Input = T;
  /// Greater for a better value, and zero for none.
  using State = uint64_t;
  static constexpr uint64_t kSignBit = uint64_t{1} << 63;

  /// 1 for the greatest value, and -1 for the least.
  int64_t sign;

  State rank(T value) const { return static_cast<int64_t>(to_tick(value)) * sign ^ kSignBit; }
  void add(State& state, T value, int64_t, StateHeap&) const {
    state = std::max(state, rank(value));
  }
  void merge(State& state, State other, StateHeap&) const { state = std::max(state, other); }
  void save(State state, Packer& out) const {
    out.put(state != 0 ? pick(state) : T{}, rows(state));
  }
  void restore(State& state, Unpacker& in, StateHeap&) const {
    const T best = in.take<T>();
    state = in.take<int64_t>() != 0 ? rank(best) : 0;
  }

  int64_t rows(State state) const { return state != 0 ? 1 : 0; }
  T pick(State state) const {
    const int64_t tick = static_cast<int64_t>(state ^ kSignBit) * sign;
    return std::bit_cast<T>(std::is_same_v<T, double> && tick < 0 ? -tick | kSignBit : tick);
  }
};

template <class T>
struct RetractableExtreme : KeepsValues<T> {
  bool is_max;

  int64_t rows(const ValueCounts<T>& values) const { return values.total(); }
  T pick(const ValueCounts<T>& values) const { return is_max ? values.greatest() : values.least(); }
};

template <class Extreme>
struct ExtremeValue : Extreme {
  void finish(const typename Extreme::State& state, FoldResult result) const {
    if (this->rows(state) != 0) result.set(this->pick(state));
  }
};

/// Picks among ROWs, and gives the last field.
template <class Extreme>
struct ExtremeField : Extreme {
  DataType type;
  /// A group of several rows has no result.
  bool needs_single_row;

  void finish(const typename Extreme::State& state, FoldResult result) const {
    if (this->rows(state) == 0) return;
    if (needs_single_row && this->rows(state) > 1) return result.overflow();
    const StringRef row = this->pick(state);
    Item last;
    for (const Item field : ItemReader(row.view())) last = field;
    if (last.is_null()) return;
    store_item(result.column, result.row, type, last);
    result.valid.set(result.row);
  }
};

template <bool kMax>
std::optional<AggregateFunction> bind_extreme(AggregateRequest& call) {
  if (call.args.size() != 1) return std::nullopt;
  const DataType type = call.args[0]->type;
  const auto make = [type](bool append_only) {
    if (append_only && type.physical() == Physical::Double) {
      return make_fold(ExtremeValue<WordExtreme<double>>{{kMax ? 1 : -1}}, type);
    }
    if (append_only && type.physical() == Physical::Int64 && type.id != TypeId::BigInt &&
        !type.is_interval()) {
      return make_fold(ExtremeValue<WordExtreme<int64_t>>{{kMax ? 1 : -1}}, type);
    }
    return with_physical(type.physical(), [&]<class T>() {
      return append_only ? make_fold(ExtremeValue<RunningExtreme<T, kMax>>(), type)
                         : make_fold(ExtremeValue<RetractableExtreme<T>>{{{}, kMax}}, type);
    });
  };
  return AggregateFunction{
      .type = type, .ignores_duplicates = true, .keeps_values = true, .make_accumulator = make};
}

/// The last of `fields`, from the row in which they are least or greatest.
template <bool kMax>
AggregateFunction pick_field(AggregateRequest& call, std::vector<ExprPtr> fields,
                             bool needs_single_row = false) {
  const DataType type = fields.back()->type;
  pack_arguments(call, std::move(fields));
  const auto make = [type, needs_single_row](bool append_only) {
    using Running = ExtremeField<RunningExtreme<StringRef, kMax>>;
    using Retractable = ExtremeField<RetractableExtreme<StringRef>>;
    return append_only ? make_fold(Running{{}, type, needs_single_row}, type)
                       : make_fold(Retractable{{{}, kMax}, type, needs_single_row}, type);
  };
  return {.type = type,
          .null_with_rows = true,
          .ignores_duplicates = !needs_single_row,
          .keeps_values = true,
          .make_accumulator = make};
}

std::optional<AggregateFunction> bind_arg_max(AggregateRequest& call) {
  if (call.args.size() != 2) return std::nullopt;
  return pick_field<true>(call, {call.args[1], call.args[0]});
}

std::optional<AggregateFunction> bind_arg_min(AggregateRequest& call) {
  if (call.args.size() != 2) return std::nullopt;
  // In a ROW, NULL is least.
  const ExprPtr is_missing = make_call("is_null", {call.args[1]}, call.span);
  return pick_field<false>(call, {is_missing, call.args[1], call.args[0]});
}

std::optional<AggregateFunction> bind_single_value(AggregateRequest& call) {
  if (call.args.size() != 1) return std::nullopt;
  AggregateFunction function = pick_field<true>(call, call.args, /*needs_single_row=*/true);
  function.can_fail = true;
  function.fault = named_fault("more than one row");
  return function;
}

}  // namespace

void define_extreme_aggregates(AggregateDefinitions& definitions) {
  definitions.push_back(
      {{"min", {"any_value"}, "(value)", "The least value, of any type.", "MIN(s)", R"("a")"},
       "one value",
       bind_extreme<false>});
  definitions.push_back({{"max", {}, "(value)", "The greatest value, of any type.", "MAX(n)", "7"},
                         "one value",
                         bind_extreme<true>});
  definitions.push_back({{"arg_min",
                          {},
                          "(value, compared)",
                          "`value`, even if NULL, from the row with the least `compared`; of "
                          "several, the least. A row whose `compared` is NULL comes last.",
                          "ARG_MIN(x, s)",
                          "2.0"},
                         "two values",
                         bind_arg_min});
  definitions.push_back({{"arg_max",
                          {},
                          "(value, compared)",
                          "`value`, even if NULL, from the row with the greatest `compared`; of "
                          "several, the greatest. A row whose `compared` is NULL comes last.",
                          "ARG_MAX(x, s)",
                          "6.0"},
                         "two values",
                         bind_arg_max});
  definitions.push_back({{"single_value",
                          {},
                          "(value)",
                          "The value, even if NULL, of the only row. More rows are an error.",
                          "SINGLE_VALUE(x) FILTER (WHERE n = 7)",
                          "8.0"},
                         "one value",
                         bind_single_value});
}

}  // namespace frun
