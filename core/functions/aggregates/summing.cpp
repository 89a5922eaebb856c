// SUM and AVG. Sums are held wider than their type, so only the final result can overflow.

#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/average.hpp"
#include "core/functions/aggregates/definitions.hpp"
#include "core/functions/aggregates/float_sum.hpp"
#include "core/functions/call_builder.hpp"

namespace frun {
namespace {

/// Of integers, of intervals, and of decimals of up to 18 digits.
struct NarrowSum {
  using Input = int64_t;
  PackedInt128 sum;

  void add(int64_t value, int64_t weight) { sum += int128{value} * weight; }
  void merge(const NarrowSum& other) { sum += other.sum; }
  void save(Packer& out) const { out.put(int128{sum}); }
  static NarrowSum read(Unpacker& in) { return {in.take<int128>()}; }
  /// Rounded towards zero.
  std::optional<int128> quotient(int64_t divisor) const {
    if (divisor == 1) return int128{sum};
    // Dividing 64 bits is several times quicker.
    if (sum >= 0 && sum == static_cast<int64_t>(sum)) return static_cast<int64_t>(sum) / divisor;
    return int128{sum} / divisor;
  }
};

/// Of longer decimals: high * 2^64 + low.
struct WideSum {
  using Input = int128;
  PackedInt128 high;
  PackedInt128 low;

  void add(int128 value, int64_t weight) {
    high += (value >> 64) * weight;
    low += int128{static_cast<uint64_t>(value)} * weight;
  }
  void merge(const WideSum& other) {
    high += other.high;
    low += other.low;
  }
  void save(Packer& out) const { out.put(int128{high}, int128{low}); }
  static WideSum read(Unpacker& in) { return {in.take<int128>(), in.take<int128>()}; }
  /// Rounded towards zero; nothing if it takes more than 128 bits.
  std::optional<int128> quotient(int64_t divisor) const {
    if (high + (low >> 64) < 0) {
      const std::optional<int128> magnitude = WideSum{-high, -low}.quotient(divisor);
      return magnitude ? std::optional(-*magnitude) : std::nullopt;
    }
    const int128 top = high + (low >> 64);
    const int128 top_quotient = top / divisor;
    if (top_quotient != static_cast<int64_t>(top_quotient)) return std::nullopt;
    return (top_quotient << 64) + ((top % divisor) << 64 | static_cast<uint64_t>(low)) / divisor;
  }
};

template <class Sum>
struct ExactTotal {
  using Input = typename Sum::Input;
  struct State {
    Sum sum;
    int64_t rows;
  };

  bool average;
  ExactRange range;

  void add(State& state, Input value, int64_t weight, StateHeap&) const {
    state.sum.add(value, weight);
    state.rows += weight;
  }
  void merge(State& state, const State& other, StateHeap&) const {
    state.sum.merge(other.sum);
    state.rows += other.rows;
  }
  void finish(const State& state, FoldResult result) const {
    if (state.rows == 0) return;
    result.set_exact(state.sum.quotient(average ? state.rows : 1), range);
  }
  void save(const State& state, Packer& out) const {
    state.sum.save(out);
    out.put(state.rows);
  }
  void restore(State& state, Unpacker& in, StateHeap&) const {
    state = {Sum::read(in), in.take<int64_t>()};
  }
};

struct FloatTotal {
  using Input = double;
  struct State {
    FloatSum sum;
    int64_t rows;
  };

  bool average;
  bool is_real;

  void add(State& state, double value, int64_t weight, StateHeap& heap) const {
    state.sum.add(value, weight, heap);
    state.rows += weight;
  }
  void merge(State& state, const State& other, StateHeap& heap) const {
    state.sum.merge(other.sum, heap);
    state.rows += other.rows;
  }
  void finish(const State& state, FoldResult result) const {
    if (state.rows == 0) return;
    const double total = state.sum.quotient(average ? static_cast<double>(state.rows) : 1);
    result.set(is_real ? double{static_cast<float>(total)} : total);
  }
  void destroy(State& state, StateHeap& heap) const { state.sum.destroy(heap); }
  void save(const State& state, Packer& out) const {
    out.put(state.rows);
    state.sum.save(out);
  }
  void restore(State& state, Unpacker& in, StateHeap& heap) const {
    state.rows = in.take<int64_t>();
    state.sum.restore(in, heap);
  }
};

template <bool kAverage>
std::optional<AggregateFunction> bind_total(AggregateRequest& call) {
  if (call.args.size() != 1) return std::nullopt;
  if (!convert_to_number(call.args[0]) && !call.args[0]->type.is_interval()) return std::nullopt;
  const DataType input = call.args[0]->type;
  DataType type = input;
  if (!kAverage && type.id == TypeId::Decimal) type.precision = kMaxDecimalPrecision;
  const auto make = [input, type](bool /*append_only*/) {
    if (input.is_float()) return make_fold(FloatTotal{kAverage, type.id == TypeId::Real}, type);
    return input.physical() == Physical::Int128
               ? make_fold(ExactTotal<WideSum>{kAverage, exact_range(type)}, type)
               : make_fold(ExactTotal<NarrowSum>{kAverage, exact_range(type)}, type);
  };
  return AggregateFunction{
      .type = type, .can_fail = !kAverage && !input.is_float(), .make_accumulator = make};
}

}  // namespace

ExprPtr make_average(ExprPtr sum, ExprPtr count) {
  const DataType type = sum->type;
  const CallBuilder call{"average", {std::move(sum), std::move(count)}};
  // The sum is NULL where the count is 0.
  Expr average = *call.strict(type, [](int128 total, int64_t rows) {
    return NarrowSum{total}.quotient(std::max<int64_t>(rows, 1)).value_or(0);
  });
  average.standalone = true;
  return std::make_shared<const Expr>(std::move(average));
}

void define_summing_aggregates(AggregateDefinitions& definitions) {
  definitions.push_back(
      {{"sum",
        {},
        "(value)",
        "The sum of numbers or intervals, in their type; a `DECIMAL` widens to 38 digits.",
        "SUM(n)",
        "12"},
       "one number or interval",
       bind_total<false>});
  definitions.push_back({{"avg",
                          {},
                          "(value)",
                          "The mean of numbers or intervals, in their type.",
                          "AVG(DISTINCT n)",
                          "3"},
                         "one number or interval",
                         bind_total<true>});
}

}  // namespace frun
