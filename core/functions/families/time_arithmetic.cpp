#include "core/data/calendar.hpp"
#include "core/data/decimal.hpp"
#include "core/data/time_zone.hpp"
#include "core/functions/checked_math.hpp"
#include "core/functions/families/families.hpp"
#include "core/functions/families/time_unit.hpp"
#include "core/functions/prepared.hpp"

namespace frun {
namespace {

/// The same day of another month, or that month's last.
Checked<int64_t> add_months_to_date(int64_t days, int128 months) {
  CivilDate date = civil_from_days(days);
  const int128 month = int64_t{date.year} * 12 + date.month - 1 + months;
  if (magnitude(month) > 12 * (kMaxYear + 1)) return Fault::Overflow;
  date.year = static_cast<int32_t>(floor_div(month, 12));
  date.month = static_cast<int32_t>(floor_mod(month, 12)) + 1;
  date.day = std::min(date.day, days_in_month(date.year, date.month));
  return days_from_civil(date);
}

/// Moves the time that is one of the last two arguments by the other, which counts steps of
/// `months` or of `nanos`.
ExprPtr shift_time(const CallBuilder& call, bool time_is_last, int64_t months, int64_t nanos) {
  const DataType& type = call.type(call.args.size() - (time_is_last ? 1 : 2));
  const auto bind = [&](auto shift) {
    return call.strict(
        type, [=](int64_t a, int64_t b) { return time_is_last ? shift(b, a) : shift(a, b); });
  };
  if (type == kTimeType) {
    return bind([nanos](int64_t time, int64_t count) {
      return floor_mod(time + static_cast<int64_t>(int128{count} * nanos % kNanosPerDay),
                       kNanosPerDay);
    });
  }
  if (months != 0) {
    return bind([months, is_date = type == kDateType](int64_t time, int64_t count) {
      const int64_t days = is_date ? time : floor_div(time, kMicrosPerDay);
      Checked<int64_t> moved = add_months_to_date(days, int128{count} * months);
      if (!is_date) moved.value = moved.value * kMicrosPerDay + floor_mod(time, kMicrosPerDay);
      return moved;
    });
  }
  const int64_t tick = type == kDateType ? kNanosPerDay : kNanosPerMicro;
  if (nanos % tick != 0) {
    return bind([steps = tick / nanos](int64_t time, int64_t count) {
      return kCheckedAdd(time, count / steps);
    });
  }
  return bind([ticks = nanos / tick](int64_t time, int64_t count) {
    const int128 moved = time + int128{count} * ticks;
    return Checked<int64_t>(static_cast<int64_t>(moved), !fits_int64(moved));
  });
}

template <int kSign>
ExprPtr bind_time_and_interval(CallBuilder& call) {
  if (call.type(0).is_interval()) std::swap(call.args[0], call.args[1]);
  const bool is_long = call.type(1).id == TypeId::LongInterval;
  return shift_time(call, false, is_long ? kSign : 0, is_long ? 0 : kSign * kNanosPerMicro);
}

ExprPtr bind_timestampadd(CallBuilder& call) {
  const TimeUnit& unit = time_length_argument(call, 0);
  if (call.type(2) == kDateType && unit.field >= TimeField::Hour) {
    call.args[2] = implicit_cast(call.args[2], kTimestampType);
  }
  return shift_time(call, true, unit.months, unit.nanos);
}

/// A month has passed when the same day and time of the next is reached.
int64_t months_between(int64_t from, int64_t to) {
  if (to < from) return -months_between(to, from);
  const auto split = [](int64_t time) {
    const CivilDate date = civil_from_days(floor_div(time, kMicrosPerDay));
    return std::pair(int64_t{date.year} * 12 + date.month,
                     date.day * kMicrosPerDay + floor_mod(time, kMicrosPerDay));
  };
  const auto [from_month, from_rest] = split(from);
  const auto [to_month, to_rest] = split(to);
  return to_month - from_month - (to_rest < from_rest ? 1 : 0);
}

ExprPtr bind_timestampdiff(CallBuilder& call) {
  const TimeUnit& unit = time_length_argument(call, 0);
  const bool is_time = call.type(1) == kTimeType;
  if (unit.months != 0) {
    if (is_time) refuse_time_unit(call, unit, kTimeType);
    return call.strict(kIntegerType, [size = unit.months](int64_t from, int64_t to) {
      return months_between(from, to) / size;
    });
  }
  return call.strict(
      unit.field == TimeField::Fraction ? kBigIntType : kIntegerType,
      [tick = is_time ? 1 : kNanosPerMicro, size = unit.nanos](int64_t from, int64_t to) {
        return divide_rounded((int128{to} - from) * tick, size, Rounding::TowardZero);
      },
      !is_time && unit.nanos < kNanosPerDay);
}

template <class Fn>
FunctionRegistry::Binder on_two_intervals(Fn fn) {
  return
      [fn](CallBuilder& call) { return call.strict(*common_type(call.type(0), call.type(1)), fn); };
}

template <bool kDivides>
ExprPtr bind_scaled_interval(CallBuilder& call) {
  if (!call.type(0).is_interval()) std::swap(call.args[0], call.args[1]);
  if (call.type(1).is_float()) {
    return call.strict(call.type(0), [](int64_t x, double y) -> Checked<int64_t> {
      if (kDivides && y == 0) return Fault::DivisionByZero;
      return truncate_to_int64(kDivides ? static_cast<double>(x) / y : static_cast<double>(x) * y);
    });
  }
  return call.strict(call.type(0),
                     [scale = call.type(1).scale](int128 x, int128 y) -> Checked<int128> {
                       if (kDivides && y == 0) return Fault::DivisionByZero;
                       return value_or_fault(kDivides ? divide_decimals({x, 0}, {y, scale}, 0)
                                                      : multiply_decimals({x, 0}, {y, scale}, 0));
                     });
}

std::optional<int64_t> date_from_parts(int64_t year, int64_t month, int64_t day) {
  if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31)
    return std::nullopt;
  const CivilDate date{static_cast<int32_t>(year), static_cast<int32_t>(month),
                       static_cast<int32_t>(day)};
  return is_valid(date) ? std::optional(days_from_civil(date)) : std::nullopt;
}

/// `nanos` is the seconds as a DECIMAL of nine fraction digits.
std::optional<int64_t> time_from_parts(int64_t hour, int64_t minute, int64_t nanos) {
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || nanos < 0 ||
      nanos >= 60 * kNanosPerSecond) {
    return std::nullopt;
  }
  return (hour * 60 + minute) * 60 * kNanosPerSecond + nanos;
}

std::optional<int64_t> timestamp_from_parts(int64_t year, int64_t month, int64_t day, int64_t hour,
                                            int64_t minute, int64_t nanos) {
  const std::optional<int64_t> date = date_from_parts(year, month, day);
  const std::optional<int64_t> time = time_from_parts(hour, minute, nanos);
  if (!date || !time) return std::nullopt;
  return *date * kMicrosPerDay + *time / kNanosPerMicro;
}

/// For a function whose last argument is seconds.
template <class Fn>
FunctionRegistry::Binder with_exact_seconds(const DataType& result, Fn fn) {
  return [=](CallBuilder& call) {
    call.args.back() = make_cast(call.args.back(), decimal_type(11, 9), call.span, true);
    return call.strict(result, fn);
  };
}

/// An IANA time zone, or a fixed offset.
struct NamedZone {
  absl::TimeZone zone;

  explicit NamedZone(std::string_view name) {
    const std::optional<absl::TimeZone> found = find_time_zone(name);
    if (!found)
      throw std::invalid_argument("\"" + std::string(name) + "\" is not a known time zone");
    zone = *found;
  }
};

ExprPtr bind_convert_timezone(CallBuilder& call) {
  return call.strict(
      kTimestampType,
      [sources = Prepared<NamedZone>(call, 0), targets = Prepared<NamedZone>(call, 1)](
          std::string_view from, std::string_view to,
          int64_t time) mutable -> std::optional<int64_t> {
        const NamedZone* source = sources.get(from);
        const NamedZone* target = targets.get(to);
        if (source == nullptr || target == nullptr) return std::nullopt;
        const std::optional<int64_t> utc = local_to_utc(time, source->zone);
        if (!utc) return std::nullopt;
        return *utc + target->zone.At(absl::FromUnixMicros(*utc)).offset * kMicrosPerSecond;
      });
}

void register_interval_operators(FunctionRegistry& registry) {
  using enum Takes;
  auto& add = registry.add(
      {{"+", "date_add"},
       "t + interval, DATE_ADD(t, interval)",
       "A later date, time or timestamp, or the sum of two intervals. A DATE moves by whole days, "
       "a TIME wraps at midnight, and a short month ends on its last day.",
       {"DATE '2024-01-31' + INTERVAL '1' MONTH", "2024-02-29"}});
  auto& subtract =
      registry.add({{"-", "date_sub"},
                    "t - interval, DATE_SUB(t, interval)",
                    "An earlier date, time or timestamp, or the difference of two intervals.",
                    {"TIME '00:30:00' - INTERVAL '1' HOUR", "23:30:00"}});
  auto& multiply = registry.add({{"*"},
                                 "interval * number",
                                 "A multiple of an interval.",
                                 {"TIME '00:00:00' + INTERVAL '1' HOUR * 1.5", "01:30:00"}});
  auto& divide = registry.add({{"/"},
                               "interval / number",
                               "A part of an interval.",
                               {"TIME '00:00:00' + INTERVAL '1' HOUR / 8", "00:07:30"}});
  for (const Takes interval : {ShortInterval, LongInterval}) {
    add.overload({interval, interval}, on_two_intervals(kCheckedAdd));
    subtract.overload({interval, interval}, on_two_intervals(kCheckedSubtract));
    for (const Takes time : {Date, Timestamp, Time}) {
      add.overload({time, interval}, bind_time_and_interval<1>)
          .overload({interval, time}, bind_time_and_interval<1>);
      subtract.overload({time, interval}, bind_time_and_interval<-1>);
    }
    for (const Takes number : {Exact, Float}) {
      multiply.overload({interval, number}, bind_scaled_interval<false>)
          .overload({number, interval}, bind_scaled_interval<false>);
      divide.overload({interval, number}, bind_scaled_interval<true>);
    }
  }
  registry
      .add({{"-"},
            "t - t",
            "The interval between two dates, times or timestamps.",
            {"EXTRACT(DAY FROM DATE '2024-03-01' - DATE '2024-02-01')", "29"}})
      .strict({Timestamp, Timestamp}, kDayToSecondType, kCheckedSubtract)
      .strict({Time, Time}, kDayToSecondType,
              [](int64_t a, int64_t b) { return (a - b) / kNanosPerMicro; });
}

FunctionRegistry::Binder conversion_to(const DataType& type) {
  return [type](CallBuilder& call) { return implicit_cast(call.args[0], type); };
}

void register_time_constructors(FunctionRegistry& registry) {
  using enum Takes;
  registry.add({{"date"}, "DATE(t)", "`CAST(t AS DATE)`.", {"DATE('2024-05-04')", "2024-05-04"}})
      .overload({Date}, conversion_to(kDateType));
  registry
      .add({{"time"},
            "TIME(t)",
            "`CAST(t AS TIME)`.",
            {"TIME(TIMESTAMP '2024-05-04 17:23:59')", "17:23:59"}})
      .overload({Time}, conversion_to(kTimeType))
      .overload({Timestamp}, conversion_to(kTimeType));
  registry
      .add({{"timestamp"},
            "TIMESTAMP(t)",
            "`CAST(t AS TIMESTAMP)`.",
            {"TIMESTAMP(DATE '2024-05-04')", "2024-05-04 00:00:00"}})
      .overload({Timestamp}, conversion_to(kTimestampType));
  registry
      .add({{"make_date"},
            "MAKE_DATE(year, month, day)",
            "That date, or NULL if there is none.",
            {"MAKE_DATE(2023, 2, 29)", "NULL"}})
      .strict({Integer, Integer, Integer}, kDateType, date_from_parts);
  auto& time = registry.add({{"make_time"},
                             "MAKE_TIME(hour, minute, second)",
                             "That time, or NULL if there is none.",
                             {"MAKE_TIME(8, 5, 1.25)", "08:05:01.250"}});
  auto& timestamp = registry.add({{"make_timestamp"},
                                  "MAKE_TIMESTAMP(year, month, day, hour, minute, second)",
                                  "That timestamp, or NULL if there is none.",
                                  {"MAKE_TIMESTAMP(2024, 2, 29, 8, 5, 0)", "2024-02-29 08:05:00"}});
  for (const Takes seconds : {Exact, Float}) {
    time.overload({Integer, Integer, seconds}, with_exact_seconds(kTimeType, time_from_parts));
    timestamp.overload({Integer, Integer, Integer, Integer, Integer, seconds},
                       with_exact_seconds(kTimestampType, timestamp_from_parts));
  }
}

}  // namespace

void register_time_arithmetic_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Date and time arithmetic");
  register_interval_operators(registry);
  registry
      .add({{"timestampadd", "dateadd"},
            "TIMESTAMPADD(unit, count, t), DATEADD(unit, count, t)",
            "Adds units. A DATE becomes a TIMESTAMP if they are shorter than a day.",
            {"TIMESTAMPADD(SECOND, 90, DATE '1970-01-01')", "1970-01-01 00:01:30"}})
      .overload({Keyword, Integer, Date}, bind_timestampadd)
      .overload({Keyword, Integer, Timestamp}, bind_timestampadd)
      .overload({Keyword, Integer, Time}, bind_timestampadd);
  registry
      .add({{"timestampdiff", "datediff"},
            "TIMESTAMPDIFF(unit, from, to), DATEDIFF(unit, from, to)",
            "The whole units that pass: an INTEGER, or a BIGINT for fractions of a second.",
            {"TIMESTAMPDIFF(MONTH, DATE '2024-01-31', DATE '2024-03-30')", "1"}})
      .overload({Keyword, Timestamp, Timestamp}, bind_timestampdiff)
      .overload({Keyword, Time, Time}, bind_timestampdiff);
  register_time_constructors(registry);
  registry
      .add({{"convert_timezone"},
            "CONVERT_TIMEZONE(from, to, t)",
            "The same instant in another IANA zone or at another offset. NULL for a zone that is "
            "unknown, or a time that the first zone skips or repeats.",
            {"CONVERT_TIMEZONE('+01:00', 'Asia/Tokyo', TIMESTAMP '2024-07-01 12:00:00')",
             "2024-07-01 20:00:00"}})
      .overload({Text, Text, Timestamp}, bind_convert_timezone);
}

}  // namespace frun
