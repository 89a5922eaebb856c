#include "core/data/calendar.hpp"
#include "core/functions/families/families.hpp"
#include "core/functions/families/time_pattern.hpp"
#include "core/functions/prepared.hpp"

namespace frun {
namespace {

CivilInstant to_instant(TypeId type, int64_t value) {
  if (type == TypeId::Date) return {value, 0};
  if (type == TypeId::Time) return {0, value};
  return {floor_div(value, kMicrosPerDay), floor_mod(value, kMicrosPerDay) * kNanosPerMicro};
}

/// A DATE or a TIME is no instant, so stays as it is written.
std::optional<int64_t> parse_by_pattern(const TimePattern& pattern, TypeId type,
                                        std::string_view text) {
  TimePattern::Leniency passed;
  const std::optional<CivilInstant> local = pattern.read(text, &passed);
  if (!local) return std::nullopt;
  if (type != TypeId::Timestamp) return type == TypeId::Date ? local->days : local->nanos;
  const int64_t utc = local->days * kMicrosPerDay + local->nanos / kNanosPerMicro -
                      passed.offset * kMicrosPerSecond;
  return utc >= kMinTimestamp && utc <= kMaxTimestamp ? std::optional(utc) : std::nullopt;
}

ExprPtr bind_time_format(CallBuilder& call) {
  const TypeId type = call.type(1).is_timestamp() ? TypeId::Timestamp : call.type(1).id;
  Prepared<TimePattern> prepared(call, 0, type, TimePattern::Use::Write);
  return call.strict(
      kVarcharType,
      // Neighbouring rows are mostly close in time, and so can share their text.
      [prepared, type, is_fixed = !prepared.can_fail(), text = StringBuffer(),
       last = std::optional<CivilInstant>()](StringBuffer& /*copies_result*/,
                                             std::string_view format,
                                             int64_t value) mutable -> Checked<std::string_view> {
        const TimePattern* pattern = prepared.get(format);
        if (pattern == nullptr) return Fault::InvalidArgument;
        const CivilInstant instant = to_instant(type, value);
        if (is_fixed && last && pattern->writes_alike(*last, instant)) return text.view();
        last = instant;
        text.truncate(0);
        text.commit(pattern->write(text.reserve(pattern->max_size()), instant));
        return text.view();
      },
      prepared.can_fail());
}

FunctionRegistry::Binder time_parser(TypeId type) {
  return [type](CallBuilder& call) {
    Prepared<TimePattern> prepared(call, 0, type, TimePattern::Use::Read);
    return call.strict(
        {type},
        [prepared, type](std::string_view format,
                         std::string_view text) mutable -> Checked<std::optional<int64_t>> {
          const TimePattern* pattern = prepared.get(format);
          if (pattern == nullptr) return Fault::InvalidArgument;
          return parse_by_pattern(*pattern, type, text);
        },
        prepared.can_fail());
  };
}

}  // namespace

void register_time_text_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Dates and times as text");
  registry
      .add({{"format_timestamp"},
            "FORMAT_TIMESTAMP(format, t)",
            "Writes a timestamp by a strftime format, with the specifiers of Rust's chrono.",
            {"FORMAT_TIMESTAMP('%-d %b %H:%M', TIMESTAMP '2024-05-04 17:23:59')", "4 May 17:23"}})
      .overload({Text, Timestamp}, bind_time_format);
  registry
      .add({{"format_date"},
            "FORMAT_DATE(format, d)",
            "Writes a date.",
            {"FORMAT_DATE('%A, week %V', DATE '2024-05-04')", "Saturday, week 18"}})
      .overload({Text, Date}, bind_time_format);
  registry
      .add({{"format_time"},
            "FORMAT_TIME(format, t)",
            "Writes a time.",
            {"FORMAT_TIME('%I:%M:%S%.3f %p', TIME '17:23:59.5')", "05:23:59.500 PM"}})
      .overload({Text, Time}, bind_time_format);
  registry
      .add({{"parse_timestamp"},
            "PARSE_TIMESTAMP(format, s)",
            "Reads a timestamp; NULL if `s` does not fit the format. With an offset (`%z`, `%+`), "
            "gives that instant in UTC. `%Z` skips a zone's name, as Feldera's manual says; "
            "`CONVERT_TIMEZONE` applies one.",
            {"PARSE_TIMESTAMP('%d.%m.%Y %H:%M', '4.5.2024 17:23')", "2024-05-04 17:23:00"}})
      .overload({Text, Text}, time_parser(TypeId::Timestamp));
  registry
      .add({{"parse_date"},
            "PARSE_DATE(format, s)",
            "Reads a date as it is written, whatever its offset.",
            {"PARSE_DATE('%B %e, %Y', 'May 4, 2024')", "2024-05-04"}})
      .overload({Text, Text}, time_parser(TypeId::Date));
  registry
      .add({{"parse_time"},
            "PARSE_TIME(format, s)",
            "Reads a time, likewise.",
            {"PARSE_TIME('%I:%M %p', '12:05 am')", "00:05:00"}})
      .overload({Text, Text}, time_parser(TypeId::Time));
}

}  // namespace frun
