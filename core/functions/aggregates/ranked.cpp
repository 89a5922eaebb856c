// Aggregates over a group's sorted values: percentiles, MEDIAN and MODE.

#include <fmt/core.h>

#include <cmath>

#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/definitions.hpp"
#include "core/functions/aggregates/value_counts.hpp"
#include "core/functions/coercion.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

/// A fraction is held as a decimal, so that a tenth of 30 rows is exactly 3.
constexpr int kPercentileScale = 18;
constexpr int64_t kWholePercentile = 1'000'000'000'000'000'000;

template <class T>
struct DiscretePercentile : KeepsValues<T> {
  int64_t fraction;
  bool descending;

  void finish(const ValueCounts<T>& values, FoldResult result) const {
    const int64_t rows = values.total();
    if (rows <= 0) return;
    const auto before =
        static_cast<int64_t>(std::max<int128>(int128{fraction} * rows - 1, 0) / kWholePercentile);
    result.set(values.at(descending ? rows - 1 - before : before));
  }
};

double interpolate_percentile(double low, double high, int64_t fraction) {
  if (!std::isfinite(low) || !std::isfinite(high)) return low + high;
  return std::lerp(low, high, static_cast<double>(fraction) / kWholePercentile);
}

int64_t interpolate_percentile(int64_t low, int64_t high, int64_t fraction) {
  return static_cast<int64_t>(low + (int128{high} - low) * fraction / kWholePercentile);
}

template <class T>
struct ContinuousPercentile : KeepsValues<T> {
  int64_t fraction;

  void finish(const ValueCounts<T>& values, FoldResult result) const {
    if (values.total() <= 0) return;
    const int128 position = int128{fraction} * (values.total() - 1);
    const auto rank = static_cast<int64_t>(position / kWholePercentile);
    const auto beyond = static_cast<int64_t>(position % kWholePercentile);
    const T low = values.at(rank);
    result.set(beyond == 0 ? low : interpolate_percentile(low, values.at(rank + 1), beyond));
  }
};

template <class T>
struct MostFrequent : KeepsValues<T, CountSummary::Peak> {
  void finish(const ValueCounts<T>& values, FoldResult result) const {
    if (!values.empty()) result.set(values.most_frequent());
  }
};

template <class Make>
AggregateFunction over_sorted_values(const std::string& constants, const DataType& type,
                                     Make make) {
  return {.name = constants,
          .type = type,
          .keeps_values = true,
          .always_keeps_values = true,
          .make_accumulator = make};
}

/// Takes the fraction out of `f(fraction) WITHIN GROUP (ORDER BY value)`, and leaves `f(value)`.
std::optional<int64_t> take_fraction(AggregateRequest& call) {
  if (call.args.size() != 1 || call.order_by.size() != 1 || !call.args[0]->type.is_numeric()) {
    return std::nullopt;
  }
  const ExprPtr fraction =
      make_cast(call.args[0], decimal_type(kMaxDecimalPrecision, kPercentileScale));
  const auto* digits = std::get_if<int128>(&fraction->value);
  if (digits == nullptr || *digits < 0 || *digits > kWholePercentile) {
    throw DiagnosticError(
        call.span, fmt::format("the fraction of {} must be a constant from 0 to 1", call.name));
  }
  call.args = {call.order_by[0].key};
  return static_cast<int64_t>(*digits);
}

std::string fraction_text(int64_t fraction) {
  std::string text =
      fmt::format("{}.{:018}", fraction / kWholePercentile, fraction % kWholePercentile);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::optional<AggregateFunction> bind_percentile_disc(AggregateRequest& call) {
  const std::optional<int64_t> fraction = take_fraction(call);
  if (!fraction) return std::nullopt;
  const DataType type = call.args[0]->type;
  const bool descending = call.order_by[0].descending;
  return over_sorted_values(
      fmt::format("[{}{}]", fraction_text(*fraction), descending ? " desc" : ""), type, [=](bool) {
        return with_physical(type.physical(), [&]<class T>() {
          return make_fold(DiscretePercentile<T>{{}, *fraction, descending}, type);
        });
      });
}

AggregateFunction interpolating(AggregateRequest& call, int64_t fraction,
                                const std::string& constants) {
  ExprPtr& value = call.args[0];
  if (value->type.is_numeric() || value->type.id == TypeId::Null) {
    value = make_cast(value, kDoubleType, call.span);
  } else if (value->type.id == TypeId::Date) {
    value = make_cast(value, kTimestampType, call.span);
  } else if (value->type.physical() != Physical::Int64) {
    throw DiagnosticError(call.span,
                          fmt::format("{} needs a number, a time or an interval, but this is {}",
                                      call.name, value->type.to_string()),
                          "PERCENTILE_DISC takes any type");
  }
  const DataType type = value->type;
  return over_sorted_values(constants, type, [=](bool) {
    return type.is_float() ? make_fold(ContinuousPercentile<double>{{}, fraction}, type)
                           : make_fold(ContinuousPercentile<int64_t>{{}, fraction}, type);
  });
}

std::optional<AggregateFunction> bind_percentile_cont(AggregateRequest& call) {
  std::optional<int64_t> fraction = take_fraction(call);
  if (!fraction) return std::nullopt;
  if (call.order_by[0].descending) fraction = kWholePercentile - *fraction;
  return interpolating(call, *fraction, "[" + fraction_text(*fraction) + "]");
}

std::optional<AggregateFunction> bind_median(AggregateRequest& call) {
  if (call.args.size() != 1) return std::nullopt;
  return interpolating(call, kWholePercentile / 2, "");
}

std::optional<AggregateFunction> bind_mode(AggregateRequest& call) {
  if (call.args.empty() && call.order_by.size() == 1) call.args = {call.order_by[0].key};
  if (call.args.size() != 1) return std::nullopt;
  const DataType type = call.args[0]->type;
  return over_sorted_values("", type, [type](bool) {
    return with_physical(type.physical(),
                         [&]<class T>() { return make_fold(MostFrequent<T>(), type); });
  });
}

}  // namespace

void define_ranked_aggregates(AggregateDefinitions& definitions) {
  constexpr std::string_view kParameters = "(fraction) WITHIN GROUP (ORDER BY value)";
  constexpr std::string_view kTakes = "a fraction, and then WITHIN GROUP (ORDER BY value)";
  definitions.push_back({{"percentile_disc",
                          {},
                          kParameters,
                          "The first value, of any type, that has at least a constant fraction of "
                          "the rows up to it.",
                          "PERCENTILE_DISC(0.8) WITHIN GROUP (ORDER BY n)",
                          "7"},
                         kTakes,
                         bind_percentile_disc});
  definitions.push_back({{"percentile_cont",
                          {},
                          kParameters,
                          "The value a constant fraction of the way from the first row to the "
                          "last, interpolated. A `DOUBLE` for numbers, a `TIMESTAMP` for dates, "
                          "and their own type for other times and intervals.",
                          "PERCENTILE_CONT(0.25) WITHIN GROUP (ORDER BY x)",
                          "3.5"},
                         kTakes,
                         bind_percentile_cont});
  definitions.push_back({{"median", {}, "(value)", "`PERCENTILE_CONT(0.5)`.", "MEDIAN(x)", "5.0"},
                         "one number, time or interval",
                         bind_median});
  definitions.push_back({{"mode",
                          {},
                          "(value)",
                          "The most frequent value, of any type; of several, the least. Also "
                          "written `MODE() WITHIN GROUP (ORDER BY value)`.",
                          "MODE(n)",
                          "2"},
                         "one value",
                         bind_mode});
}

}  // namespace frun
