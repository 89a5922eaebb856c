// Time units, and the functions that take times apart by them.

#include "core/functions/families/time_unit.hpp"

#include <fmt/core.h>

#include "core/data/calendar.hpp"
#include "core/data/text_scanner.hpp"
#include "core/functions/constant_divisor.hpp"
#include "core/functions/families/families.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

constexpr int64_t kNanosPerMinute = kMicrosPerMinute * kNanosPerMicro;
constexpr auto kTimeUnits = std::to_array<TimeUnit>({
    {"millennium", TimeField::Millennium, 12'000},
    {"century", TimeField::Century, 1200},
    {"decade", TimeField::Decade, 120},
    {"year", TimeField::Year, 12},
    {"quarter", TimeField::Quarter, 3},
    {"month", TimeField::Month, 1},
    {"week", TimeField::Week, 0, 7 * kNanosPerDay},
    {"day", TimeField::Day, 0, kNanosPerDay},
    {"hour", TimeField::Hour, 0, 60 * kNanosPerMinute},
    {"minute", TimeField::Minute, 0, kNanosPerMinute},
    {"second", TimeField::Second, 0, kNanosPerSecond},
    {"millisecond", TimeField::Fraction, 0, 1'000'000},
    {"microsecond", TimeField::Fraction, 0, 1000},
    {"nanosecond", TimeField::Fraction, 0, 1},
    {"isoyear", TimeField::IsoYear},
    {"doy", TimeField::DayOfYear},
    {"dayofyear", TimeField::DayOfYear},
    {"dow", TimeField::DayOfWeek},
    {"dayofweek", TimeField::DayOfWeek},
    {"isodow", TimeField::IsoDayOfWeek},
    {"epoch", TimeField::Epoch},
});

const TimeUnit& time_unit_argument(const CallBuilder& call, size_t index) {
  std::string name(*call.text_constant(index));
  for (char& c : name) c = to_ascii_lower(c);
  if (name.starts_with("sql_tsi_")) name.erase(0, name.rfind('_') + 1);
  if (name.ends_with('s')) name.pop_back();
  std::vector<std::string> names;
  for (const TimeUnit& unit : kTimeUnits) {
    if (unit.name == name) return unit;
    names.emplace_back(unit.name);
  }
  call.refuse(fmt::format("\"{}\" is not a time unit", *call.text_constant(index)),
              did_you_mean(name, names));
}

int64_t date_field(int64_t days, TimeField field) {
  const CivilDate date = civil_from_days(days);
  switch (field) {
    case TimeField::Millennium: return (date.year + 999) / 1000;
    case TimeField::Century: return (date.year + 99) / 100;
    case TimeField::Decade: return date.year / 10;
    case TimeField::Year: return date.year;
    case TimeField::Quarter: return (date.month + 2) / 3;
    case TimeField::Month: return date.month;
    case TimeField::Week: return iso_week(days).week;
    case TimeField::IsoYear: return iso_week(days).year;
    case TimeField::DayOfYear: return day_of_year(days);
    case TimeField::DayOfWeek: return day_of_week(days) + 1;
    case TimeField::IsoDayOfWeek: return iso_day_of_week(days);
    default: return date.day;
  }
}

/// An hour, minute, second or fraction: how many units have passed in the next larger one.
ExprPtr extract_clock_field(const CallBuilder& call, const TimeUnit& unit) {
  const int64_t period = unit.field == TimeField::Hour     ? kNanosPerDay
                         : unit.field == TimeField::Minute ? 60 * kNanosPerMinute
                                                           : kNanosPerMinute;
  const int64_t tick = call.type(1) == kTimeType ? 1 : kNanosPerMicro;
  // Both sides of the division are doubled, since a ConstantDivisor is at least 2.
  return call.strict(kBigIntType, [tick, keeps_sign = call.type(1).is_interval(),
                                   period = ConstantDivisor(period / tick),
                                   size = ConstantDivisor(2 * unit.nanos)](int64_t x) {
    return size.quotient(2 * tick * (keeps_sign ? period.remainder(x) : period.modulo(x)));
  });
}

ExprPtr extract_from_months(const CallBuilder& call, const TimeUnit& unit) {
  if (unit.field == TimeField::Epoch) {
    // Months differ in length, so they are counted from 1970.
    return call.composed([&](const std::vector<ExprPtr>& args) {
      const ExprPtr date =
          make_call("+", {make_constant(kDateType, int64_t{0}), args[1]}, call.span);
      return make_call("extract", {args[0], date}, call.span);
    });
  }
  if (unit.months == 0 && (unit.nanos == 0 || unit.field == TimeField::Week)) {
    refuse_time_unit(call, unit, call.type(1));
  }
  return call.strict(kBigIntType, [unit](int64_t months) {
    if (unit.months == 0) return int64_t{0};
    if (unit.field == TimeField::Quarter) return floor_mod(months, 12) / 3 + 1;
    return unit.field == TimeField::Month ? months % 12 : months / unit.months;
  });
}

ExprPtr bind_extract(CallBuilder& call) {
  const TimeUnit& unit = time_unit_argument(call, 0);
  const bool is_date_field = unit.field < TimeField::Hour;
  if (call.type(1).id == TypeId::LongInterval) return extract_from_months(call, unit);
  if (call.type(1) == kDateType && !is_date_field) {
    call.args[1] = implicit_cast(call.args[1], kTimestampType);
  }
  const DataType type = call.type(1);
  if (unit.field == TimeField::Epoch) {
    const ConstantDivisor second(type == kTimeType ? kNanosPerSecond : kMicrosPerSecond);
    return call.strict(kBigIntType, [second](int64_t x) { return second.quotient(x); });
  }
  if (!is_date_field) return extract_clock_field(call, unit);
  if (type.is_interval() && unit.field == TimeField::Day) {
    return call.strict(kBigIntType, [](int64_t x) { return x / kMicrosPerDay; });
  }
  if (type.is_interval() || type == kTimeType) refuse_time_unit(call, unit, type);
  return call.strict(kBigIntType, [field = unit.field, is_date = type == kDateType](int64_t x) {
    return date_field(is_date ? x : floor_div(x, kMicrosPerDay), field);
  });
}

enum class TimeRounding : uint8_t { Floor, Ceil, Truncate };

ExprPtr round_to_months(const CallBuilder& call, const TimeUnit& unit, TimeRounding rounding) {
  // Truncation starts a century with its year 1, and FLOOR with its year 0.
  const int64_t origin =
      rounding == TimeRounding::Truncate && unit.field <= TimeField::Century ? 12 : 0;
  const bool up = rounding == TimeRounding::Ceil;
  return call.strict(call.type(0), [=, size = unit.months, is_date = call.type(0) == kDateType](
                                       int64_t x, const StringRef& /*unit*/) {
    const int64_t before = up ? x - 1 : x;
    const CivilDate date = civil_from_days(is_date ? before : floor_div(before, kMicrosPerDay));
    int64_t month = int64_t{date.year} * 12 + date.month - 1;
    month += (up ? size : 0) - floor_mod(month - origin, size);
    const int64_t days = days_from_civil({static_cast<int32_t>(floor_div(month, 12)),
                                          static_cast<int32_t>(floor_mod(month, 12)) + 1, 1});
    return is_date ? days : days * kMicrosPerDay;
  });
}

template <TimeRounding kRounding>
ExprPtr bind_time_rounding(CallBuilder& call) {
  const TimeUnit& unit = time_length_argument(call, 1);
  const DataType& type = call.type(0);
  const bool is_time = type == kTimeType;
  if (is_time && unit.field < TimeField::Hour) refuse_time_unit(call, unit, type);
  if (unit.months != 0) return round_to_months(call, unit, kRounding);
  const int64_t tick = is_time ? 1 : (type == kDateType ? kNanosPerDay : kNanosPerMicro);
  const int64_t size = unit.nanos / tick;
  if (size <= 1) return call.args[0];
  // Weeks start on Sunday, as 1970-01-04 was.
  const int64_t origin = unit.field == TimeField::Week ? size / 7 * 3 : 0;
  const int64_t push = kRounding == TimeRounding::Ceil ? size - 1 : 0;
  return call.strict(type, [=, step = ConstantDivisor(size)](int64_t x, const StringRef& /*unit*/) {
    const int64_t rounded = x + push - step.modulo(x + push - origin);
    return is_time && rounded == kNanosPerDay ? 0 : rounded;
  });
}

template <TimeRounding kRounding>
void add_time_rounding(FunctionRegistry& registry, FunctionInfo info) {
  FunctionRegistry::Entry& entry = registry.add(std::move(info));
  for (const Takes takes : {Takes::Date, Takes::Timestamp, Takes::Time}) {
    entry.overload({takes, Takes::Keyword}, bind_time_rounding<kRounding>);
  }
}

/// A function that is EXTRACT of one unit.
void add_extract_shorthand(FunctionRegistry& registry, std::string_view unit, FunctionInfo info) {
  registry.add(std::move(info)).overload({Takes::Any}, [unit](CallBuilder& call) {
    return make_call("extract", {make_constant(kVarcharType, std::string(unit)), call.args[0]},
                     call.span);
  });
}

void register_extract_shorthands(FunctionRegistry& registry) {
  const auto add = [&](std::string_view unit, FunctionInfo info) {
    add_extract_shorthand(registry, unit, std::move(info));
  };
  add("year", {{"year"}, "YEAR(t)", "The year.", {"YEAR(DATE '2024-05-04')", "2024"}});
  add("quarter", {{"quarter"}, "QUARTER(t)", "1 to 4.", {"QUARTER(DATE '2024-05-04')", "2"}});
  add("month", {{"month"}, "MONTH(t)", "1 to 12.", {"MONTH(DATE '2024-05-04')", "5"}});
  add("week", {{"week"}, "WEEK(t)", "The ISO week, 1 to 53.", {"WEEK(DATE '2023-01-01')", "52"}});
  add("doy", {{"dayofyear"}, "DAYOFYEAR(t)", "1 to 366.", {"DAYOFYEAR(DATE '2024-12-31')", "366"}});
  add("day", {{"dayofmonth", "day"},
              "DAYOFMONTH(t), DAY(t)",
              "1 to 31.",
              {"DAYOFMONTH(DATE '2024-05-04')", "4"}});
  add("dow", {{"dayofweek"},
              "DAYOFWEEK(t)",
              "1 for Sunday to 7 for Saturday.",
              {"DAYOFWEEK(DATE '2024-05-04')", "7"}});
  add("hour", {{"hour"}, "HOUR(t)", "0 to 23.", {"HOUR(TIME '17:23:59')", "17"}});
  add("minute", {{"minute"}, "MINUTE(t)", "0 to 59.", {"MINUTE(TIME '17:23:59')", "23"}});
  add("second", {{"second"}, "SECOND(t)", "0 to 59.", {"SECOND(TIME '17:23:59.9')", "59"}});
}

}  // namespace

const TimeUnit& time_length_argument(const CallBuilder& call, size_t index) {
  const TimeUnit& unit = time_unit_argument(call, index);
  if (unit.months == 0 && unit.nanos == 0) {
    call.refuse(fmt::format("\"{}\" is not a length of time", unit.name));
  }
  return unit;
}

void refuse_time_unit(const CallBuilder& call, const TimeUnit& unit, const DataType& type) {
  call.refuse(fmt::format("the unit \"{}\" does not apply to {}", unit.name, type.to_string()));
}

void register_time_unit_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Parts of dates and times");
  FunctionRegistry::Entry& extract = registry.add(
      {{"extract", "date_part"},
       "EXTRACT(unit FROM t), DATE_PART(unit, t)",
       "A field of a date, time, timestamp or interval. The units are MILLENNIUM, CENTURY, DECADE, "
       "YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, and MILLISECOND, MICROSECOND and "
       "NANOSECOND, which include the seconds; here also ISOYEAR, DOY, DOW, ISODOW and EPOCH.",
       {"EXTRACT(MILLISECOND FROM TIMESTAMP '2024-05-04 17:23:59.25')", "59250"}});
  for (const Takes takes : {Timestamp, Date, Time, ShortInterval, LongInterval}) {
    extract.overload({Keyword, takes}, bind_extract);
  }
  register_extract_shorthands(registry);
  add_time_rounding<TimeRounding::Floor>(
      registry, {{"floor"},
                 "FLOOR(t TO unit)",
                 "Rounds down. Weeks start on Sunday.",
                 {"FLOOR(TIMESTAMP '2024-05-04 17:23:59' TO HOUR)", "2024-05-04 17:00:00"}});
  add_time_rounding<TimeRounding::Ceil>(registry,
                                        {{"ceil", "ceiling"},
                                         "CEIL(t TO unit)",
                                         "Rounds up.",
                                         {"CEIL(DATE '2024-05-04' TO QUARTER)", "2024-07-01"}});
  add_time_rounding<TimeRounding::Truncate>(
      registry, {{"date_trunc"},
                 "DATE_TRUNC(t, unit)",
                 "As FLOOR, but centuries and millennia start with their year 1.",
                 {"DATE_TRUNC(DATE '2024-05-04', CENTURY)", "2001-01-01"}});
  registry
      .add({{"timestamp_trunc"},
            "TIMESTAMP_TRUNC(t, unit)",
            "DATE_TRUNC of a timestamp.",
            {"TIMESTAMP_TRUNC(DATE '2024-05-04', MONTH)", "2024-05-01 00:00:00"}})
      .overload({Timestamp, Keyword}, bind_time_rounding<TimeRounding::Truncate>);
  registry
      .add({{"time_trunc"},
            "TIME_TRUNC(t, unit)",
            "DATE_TRUNC of a time.",
            {"TIME_TRUNC(TIME '17:23:59', MINUTE)", "17:23:00"}})
      .overload({Time, Keyword}, bind_time_rounding<TimeRounding::Truncate>);
}

}  // namespace frun
