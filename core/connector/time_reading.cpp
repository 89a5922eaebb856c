#include "core/connector/time_reading.hpp"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <array>
#include <stdexcept>

#include "core/connector/java_pattern.hpp"
#include "core/data/calendar.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/time_zone.hpp"
#include "core/functions/families/time_pattern.hpp"

namespace frun {

struct InputZone {
  std::string name;
  absl::TimeZone zone;
};

class DateFormat {
 public:
  /// What a text says, before a column's zone is applied.
  struct Reading {
    CivilInstant clock;
    /// As written; empty if it names none.
    std::string_view zone;
  };

  explicit DateFormat(std::string_view text);

  const std::string& text() const { return text_; }
  bool is_iso() const { return patterns_.empty() && !epoch_digits_; }
  bool gives(TypeId type) const;
  /// Whether the text is a time in any zone.
  bool read(TypeId type, std::string_view text, Reading& reading) const;

 private:
  struct Pattern {
    TimePattern pattern;
    /// Date, Time or Timestamp: the most that it reads.
    TypeId type;
    /// `%s` counts from 1970 in UTC.
    bool is_utc;

    bool gives(TypeId wanted) const {
      return type == TypeId::Timestamp || (type == TypeId::Time) == (wanted == TypeId::Time);
    }
  };

  void add_pattern(const std::string& format);
  bool read_epoch(std::string_view text, Reading& reading) const;

  std::string text_;
  /// Of a POSIX format: how many digits lie between its unit and a nanosecond.
  std::optional<int> epoch_digits_;
  std::vector<Pattern> patterns_;
};

namespace {

constexpr auto kEpochFormats = std::to_array<std::pair<std::string_view, int>>(
    {{"POSIX", 9}, {"POSIXMILLIS", 6}, {"POSIXMICROS", 3}, {"POSIXNANOS", 0}});

bool is_timestamp_in_range(int128 micros) {
  return micros >= kMinTimestamp && micros <= kMaxTimestamp;
}

CivilInstant clock_of(int64_t micros) {
  return {floor_div(micros, kMicrosPerDay), floor_mod(micros, kMicrosPerDay) * kNanosPerMicro};
}

int64_t micros_of(const CivilInstant& clock) {
  return clock.days * kMicrosPerDay + clock.nanos / kNanosPerMicro;
}

bool read_iso(TypeId type, std::string_view text, DateFormat::Reading& reading) {
  if (type == TypeId::Time) return read_time(text, reading.clock.nanos);
  int64_t micros = 0;
  if (!(type == TypeId::TimestampTz ? read_zoned_timestamp : read_timestamp)(text, micros)) {
    return false;
  }
  reading.clock = clock_of(micros);
  const size_t colon = text.find(':');
  const bool has_zone = colon != std::string_view::npos &&
                        text.find_first_not_of("0123456789:.", colon) != std::string_view::npos;
  if (has_zone) reading.zone = "Z";
  // Spreadsheets and data frames write a date as its midnight.
  return type != TypeId::Date || (reading.clock.nanos == 0 && (!has_zone || text.ends_with('Z')));
}

bool read_any_format(const DateFormat* format, TypeId type, std::string_view text,
                     DateFormat::Reading& reading) {
  text = trim_ascii_space(text);
  if (format != nullptr && !format->is_iso() && format->gives(type)) {
    return format->read(type, text, reading);
  }
  const bool is_read = read_iso(type, text, reading);
  if (type == TypeId::Date) reading.zone = {};
  return is_read;
}

struct GuessedFormat {
  DateFormat format;
  TypeId type;
};

const std::vector<GuessedFormat>& common_date_formats() {
  static const std::vector<GuessedFormat> formats = [] {
    std::vector<GuessedFormat> all;
    const std::array<std::string, 6> clocks{"HH:mm:ss",  "HH:mm",  "HH:mm:ss.SSS",
                                            "h:mm:ss a", "h:mm a", "HH:mm:ss XXX"};
    for (const std::string date :
         {"dd/MM/yyyy", "MM/dd/yyyy", "dd-MM-yyyy", "MM-dd-yyyy", "dd.MM.yyyy", "MM.dd.yyyy",
          "dd/MM/yy", "MM/dd/yy", "yyyy/MM/dd", "yyyy.MM.dd", "d MMM yyyy", "d-MMM-yyyy",
          "d-MMM-yy", "MMM d, yyyy", "MMM d yyyy", "EEE, d MMM yyyy"}) {
      all.push_back({DateFormat(date), TypeId::Date});
      for (const std::string& clock : clocks) {
        all.push_back({DateFormat(fmt::format("{} {}", date, clock)), TypeId::Timestamp});
      }
    }
    for (const char* stamp :
         {"yyyy-MM-dd h:mm:ss a", "yyyy-MM-dd h:mm a", "yyyy-MM-dd HH:mm:ss,SSS",
          "dd/MMM/yyyy:HH:mm:ss Z", "yyyyMMdd'T'HHmmss"}) {
      all.push_back({DateFormat(stamp), TypeId::Timestamp});
    }
    for (const char* clock : {"h:mm:ss a", "h:mm a"})
      all.push_back({DateFormat(clock), TypeId::Time});
    return all;
  }();
  return formats;
}

}  // namespace

DateFormat::DateFormat(std::string_view text) : text_(text) {
  for (const auto& [name, digits] : kEpochFormats) {
    if (absl::EqualsIgnoreCase(text_, std::string(name))) epoch_digits_ = digits;
  }
  if (epoch_digits_ || absl::EqualsIgnoreCase(text_, "ISO")) return;
  if (text.find('%') != std::string_view::npos) {
    add_pattern(text_);
    return;
  }
  for (const std::string& format : strftime_formats_of(text)) add_pattern(format);
}

void DateFormat::add_pattern(const std::string& written) {
  std::string format;
  bool is_utc = false;
  for (TextScanner scanner(written); !scanner.at_end();) {
    format += scanner.take_while([](char c) { return c != '%' && c != '.'; });
    if (scanner.rest().starts_with(".%f")) {
      // As Python means it: a fraction of any length.
      scanner.accept_word(".%f");
      format += "%.f";
      continue;
    }
    is_utc |= scanner.rest().starts_with("%s");
    format +=
        scanner.take_while([](char) { return true; }, scanner.rest().starts_with('%') ? 2 : 1);
  }
  // This one throws only for an unknown specifier.
  const TimePattern written_form(format, TypeId::Timestamp, TimePattern::Use::Write);
  for (const TypeId type : {TypeId::Timestamp, TypeId::Date, TypeId::Time}) {
    try {
      return patterns_.push_back({{format, type, TimePattern::Use::Read}, type, is_utc});
    } catch (const std::invalid_argument&) {
      continue;
    }
  }
  throw std::invalid_argument(
      "the format has neither a year, a month and a day, nor an hour and a minute");
}

bool DateFormat::gives(TypeId type) const {
  return patterns_.empty() || patterns_.front().gives(type);
}

bool DateFormat::read_epoch(std::string_view text, Reading& reading) const {
  int128 nanos = 0;
  if (!read_decimal(text, kMaxDecimalPrecision, *epoch_digits_, Rounding::Down, nanos))
    return false;
  const int128 micros = divide_rounded(nanos, kNanosPerMicro, Rounding::Down);
  if (!is_timestamp_in_range(micros)) return false;
  reading = {clock_of(static_cast<int64_t>(micros)), "Z"};
  return true;
}

bool DateFormat::read(TypeId type, std::string_view text, Reading& reading) const {
  if (epoch_digits_) return read_epoch(text, reading);
  for (const Pattern& pattern : patterns_) {
    TimePattern::Leniency leniency;
    const std::optional<CivilInstant> clock = pattern.pattern.read(text, &leniency);
    if (!clock || leniency.has_short_year || !pattern.gives(type)) continue;
    // Without a clock or a date, it is no instant.
    const bool is_instant = pattern.type == TypeId::Timestamp || DataType{type}.is_timestamp();
    reading = {*clock, pattern.is_utc ? "Z" : leniency.zone};
    if (!is_instant) reading.zone = {};
    return true;
  }
  return false;
}

std::shared_ptr<const DateFormat> make_date_format(std::string_view text) {
  return std::make_shared<DateFormat>(text);
}

std::shared_ptr<const InputZone> make_input_zone(std::string_view name) {
  const std::optional<absl::TimeZone> zone = find_time_zone(name);
  if (!zone)
    throw std::invalid_argument("give a name such as Europe/Paris, or an offset such as +05:30");
  return std::make_shared<InputZone>(InputZone{std::string(name), *zone});
}

bool TimeReading::reads_numbers() const { return format && !format->is_iso(); }

bool TimeReading::read(TypeId type, std::string_view text, int64_t& value) const {
  DateFormat::Reading reading;
  if (!read_any_format(format.get(), type, text, reading)) return false;
  const int64_t micros = micros_of(reading.clock);
  if (reading.zone.empty()) {
    value = reading.clock.nanos;
    return type == TypeId::Time || from_local(type, micros, value);
  }
  if (const std::optional<int64_t> offset = parse_utc_offset(reading.zone)) {
    return from_instant(type, micros - *offset * kMicrosPerSecond, value);
  }
  const std::optional<absl::TimeZone> named = find_time_zone(reading.zone);
  const std::optional<int64_t> instant = named ? local_to_utc(micros, *named) : std::nullopt;
  return instant && from_instant(type, *instant, value);
}

bool TimeReading::from_instant(TypeId type, int64_t micros, int64_t& value) const {
  if (!is_timestamp_in_range(micros)) return false;
  value = micros;
  if (DataType{type}.is_timestamp()) return true;
  const int64_t offset = zone ? zone->zone.At(absl::FromUnixMicros(micros)).offset : 0;
  return from_local(type, micros + offset * kMicrosPerSecond, value);
}

bool TimeReading::from_local(TypeId type, int64_t micros, int64_t& value) const {
  if (!is_timestamp_in_range(micros)) return false;
  if (type == TypeId::Date || type == TypeId::Time) {
    value = type == TypeId::Date ? clock_of(micros).days : clock_of(micros).nanos;
    return true;
  }
  const std::optional<int64_t> instant = zone ? local_to_utc(micros, zone->zone) : micros;
  value = instant.value_or(0);
  return instant && is_timestamp_in_range(value);
}

std::string TimeReading::check(TypeId type) const {
  if (!format || format->gives(type)) return {};
  return fmt::format("`date_format` \"{}\" has no {}", format->text(),
                     type == TypeId::Time ? "time of day" : "date");
}

std::string TimeReading::hint(TypeId type, std::string_view text) const {
  DateFormat::Reading reading;
  if (read_any_format(format.get(), type, text, reading)) {
    if (!reading.zone.empty() && !find_time_zone(reading.zone)) {
      return fmt::format("\"{}\" is no offset or IANA time zone", excerpt(reading.zone));
    }
    if (!zone && reading.zone.empty()) return {};
    return fmt::format("clocks in {} skip that time or show it twice; give it an offset",
                       reading.zone.empty() ? zone->name : excerpt(reading.zone));
  }
  if (reads_numbers() && format->gives(type)) {
    return fmt::format("it does not fit the `date_format` \"{}\"", format->text());
  }
  if (type != TypeId::Time && parse_double(text)) {
    return R"(set `date_format` to "POSIX" if it counts seconds, "POSIXMILLIS" if milliseconds, )"
           R"(or a pattern such as "yyyyMMdd")";
  }
  const std::vector<DateGuess> guesses = guess_date_formats(text);
  if (guesses.empty()) return {};
  const DateGuess* other = rival_date_guess(guesses);
  if (other == nullptr) return fmt::format("set `date_format` to \"{}\"", guesses[0].pattern);
  return fmt::format(R"(day and month are ambiguous: set `date_format` to "{}" or "{}")",
                     guesses[0].pattern, other->pattern);
}

std::vector<DateGuess> guess_date_formats(std::string_view text) {
  constexpr size_t kMaxSize = 48;
  std::vector<DateGuess> guesses;
  text = trim_ascii_space(text);
  if (text.size() > kMaxSize || std::ranges::none_of(text, is_ascii_digit)) return guesses;
  for (const auto& [format, type] : common_date_formats()) {
    DateFormat::Reading reading;
    if (format.read(type, text, reading) &&
        (reading.zone.empty() || find_time_zone(reading.zone))) {
      guesses.push_back({format.text(), type});
    }
  }
  return guesses;
}

const DateGuess* rival_date_guess(const std::vector<DateGuess>& guesses) {
  for (const DateGuess& guess : guesses) {
    if (guess.pattern[0] != guesses[0].pattern[0]) return &guess;
  }
  return nullptr;
}

}  // namespace frun
