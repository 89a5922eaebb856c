#include <array>

#include "core/data/calendar.hpp"
#include "core/data/text.hpp"
#include "core/data/text_digits.hpp"
#include "core/data/time_zone.hpp"
#include "core/data/unaligned.hpp"

namespace frun {
namespace {

constexpr uint64_t chars_of(std::string_view eight) {
  uint64_t chars = 0;
  for (size_t i = 0; i < 8; ++i) chars |= uint64_t{static_cast<uint8_t>(eight[i])} << (8 * i);
  return chars;
}

constexpr uint64_t kShortDateLayout = chars_of("00-00-00");
constexpr uint64_t kClockLayout = chars_of("00:00:00");
/// Where the fields of these layouts start.
constexpr uint64_t kFieldPlaces = 0x000f'0000'0f00'000f;
constexpr uint64_t kHighBits = 0x8080'8080'8080'8080;
constexpr size_t kDateSize = 10;
constexpr size_t kTimestampSize = 19;

/// Reads three numbers of two digits, as in "12:34:56", into bytes 0, 3 and 6. Sets a high bit in
/// `faults` if the text has another layout.
inline uint64_t read_fields(const char* data, uint64_t layout, uint64_t& faults) {
  // Takes a digit above 9, or a separator above 0, to its high bit.
  constexpr uint64_t kHeadroom = 0x7676'7f76'767f'7676;
  const uint64_t digits = load_unaligned<uint64_t>(data) ^ layout;
  faults |= (digits + kHeadroom) | digits;
  return digit_pairs(digits) & kFieldPlaces * 0x11;
}

inline char* write_fields(char* out, uint64_t layout, uint64_t first, uint64_t second,
                          uint64_t third) {
  return store_chars(out, split_pairs(first | second << 24 | third << 48, kFieldPlaces) | layout,
                     8);
}

/// For each month: its day 0 in a year that starts in March, and its days in a common year.
constexpr auto kMonthTable = [] {
  std::array<std::pair<int16_t, uint16_t>, 128> months{};
  for (int32_t month = 1; month <= 12; ++month) {
    const int64_t first = days_from_civil({month <= 2 ? 2 : 1, month, 1});
    months[month] = {first - days_from_civil({1, 3, 1}) - 1, days_in_month(1, month)};
  }
  return months;
}();

/// Reads exactly "YYYY-MM-DD", unless there are `faults` already. Leaves out February 29.
inline bool read_strict_date(const char* data, uint64_t faults, int64_t& days) {
  constexpr uint32_t kCycleYears = 400;
  const uint64_t fields = read_fields(data + 2, kShortDateLayout, faults);
  const uint32_t century = load_unaligned<uint16_t>(data) ^ 0x3030;
  if (((faults | (century + 0x7676) | century) & kHighBits) != 0) return false;
  const uint32_t month = static_cast<uint8_t>(fields >> 24);
  const uint32_t day = fields >> 48;
  const uint32_t year = static_cast<uint8_t>(digit_pairs(century)) * 100 +
                        static_cast<uint8_t>(fields) + kCycleYears - (month <= 2 ? 1 : 0);
  days = days_from_civil({-int32_t{kCycleYears}, 3, 1}) + kMonthTable[month].first +
         (1461 * year / 4 - year / 100 + year / 100 / 4 + day);
  return day - 1 < kMonthTable[month].second;
}

/// Reads exactly "YYYY-MM-DD HH:MM:SS[.ffffff][Z]", also with a T in the middle.
inline bool read_strict_timestamp(std::string_view text, int64_t& value) {
  // Takes an hour above 23, or a minute or second above 59, to its high bit.
  constexpr uint64_t kHeadroom = 0x0044'0000'4400'0068;
  const char* data = text.data();
  if (text.size() < kTimestampSize || (data[kDateSize] != ' ' && data[kDateSize] != 'T')) {
    return false;
  }
  uint64_t faults = 0;
  const uint64_t clock = read_fields(data + kDateSize + 1, kClockLayout, faults);
  int64_t days = 0;
  if (!read_strict_date(data, faults | (clock + kHeadroom), days)) return false;
  const auto minutes = static_cast<uint32_t>(clock * (60 << 24 | 1) >> 24) & 0xffff;
  value = (days * 86'400 + minutes * 60 + static_cast<int64_t>(clock >> 48)) * kMicrosPerSecond;

  const size_t size = text.size() - (text.back() == 'Z' ? 1 : 0);
  if (size == kTimestampSize) return true;
  const size_t count = size - kTimestampSize - 1;
  if (count - 1 >= 6 || data[kTimestampSize] != '.') return false;
  // Moves the fraction's digits to the third byte on, where they read as microseconds.
  const uint64_t digits =
      (load_unaligned<uint64_t>(data + size - 8) ^ kEightZeroChars) >> (8 * (8 - count)) << 16;
  value += static_cast<int64_t>(number_from_digits(digits));
  return non_digits(digits) == 0;
}

/// A year of more than four digits needs a sign.
std::optional<int64_t> scan_date(TextScanner& scanner) {
  const int sign = scanner.sign();
  const std::optional<int64_t> year = scanner.number(sign == 0 ? 4 : 6);
  const std::optional<int64_t> month = scanner.accept('-') ? scanner.number(2) : std::nullopt;
  const std::optional<int64_t> day = scanner.accept('-') ? scanner.number(2) : std::nullopt;
  if (!year || !month || !day) return std::nullopt;
  const CivilDate date{static_cast<int32_t>(sign < 0 ? -*year : *year),
                       static_cast<int32_t>(*month), static_cast<int32_t>(*day)};
  return is_valid(date) ? std::optional(days_from_civil(date)) : std::nullopt;
}

/// "HH:MM[:SS[.fffffffff]]", as nanoseconds.
std::optional<int64_t> scan_clock(TextScanner& scanner) {
  const int64_t hour = scanner.number(2).value_or(24);
  const int64_t minute = scanner.accept(':') ? scanner.number(2).value_or(60) : 60;
  int64_t second = 0;
  int64_t fraction = 0;
  if (scanner.accept(':')) {
    second = scanner.number(2).value_or(60);
    if (scanner.accept('.')) fraction = scanner.billionths().value_or(-1);
  }
  if (hour > 23 || minute > 59 || second > 59 || fraction < 0) return std::nullopt;
  return (hour * 3600 + minute * 60 + second) * kNanosPerSecond + fraction;
}

[[gnu::noinline]] bool read_any_timestamp(std::string_view text, int64_t& value) {
  TextScanner scanner(trim_ascii_space(text));
  const std::optional<int64_t> days = scan_date(scanner);
  if (!days) return false;
  value = *days * kMicrosPerDay;
  if (scanner.at_end()) return true;
  if (!scanner.accept_word("t") && !scanner.skip_space()) return false;
  const std::optional<int64_t> clock = scan_clock(scanner);
  const std::optional<int64_t> offset = scanner.at_end() ? 0 : parse_utc_offset(scanner.rest());
  if (!clock || !offset) return false;
  value += *clock / kNanosPerMicro - *offset * kMicrosPerSecond;
  return value >= kMinTimestamp && value <= kMaxTimestamp;
}

/// Reads the whole of `text` with `scan`.
bool read_scanned(std::optional<int64_t> (&scan)(TextScanner&), std::string_view text,
                  int64_t& value) {
  TextScanner scanner(trim_ascii_space(text));
  const std::optional<int64_t> scanned = scan(scanner);
  value = scanned.value_or(0);
  return scanned && scanner.at_end();
}

inline char* write_clock(char* out, uint32_t seconds) {
  return write_fields(out, kClockLayout, seconds / 3600, seconds / 60 % 60, seconds % 60);
}

/// Writes a point and 3 or 6 digits.
inline char* write_micros(char* out, uint32_t micros, bool all_digits) {
  const uint64_t chars = (digits_from_number(micros) | kEightZeroChars) >> 16;
  return store_chars(out, chars << 8 | '.', all_digits || micros % 1000 != 0 ? 7 : 4);
}

}  // namespace

bool read_date(std::string_view text, int64_t& value) {
  return (text.size() == kDateSize && read_strict_date(text.data(), 0, value)) ||
         read_scanned(scan_date, text, value);
}

bool read_time(std::string_view text, int64_t& value) {
  return read_scanned(scan_clock, text, value);
}

bool read_timestamp(std::string_view text, int64_t& value) {
  int64_t strict = 0;
  if (!read_strict_timestamp(text, strict)) return read_any_timestamp(text, value);
  value = strict;
  return true;
}

bool read_zoned_timestamp(std::string_view text, int64_t& value) {
  if (read_timestamp(text, value)) return true;
  text = trim_ascii_space(text);
  const size_t space = text.rfind(' ');
  if (space == std::string_view::npos) return false;
  TextScanner scanner(text.substr(0, space));
  const std::optional<int64_t> days = scan_date(scanner);
  const bool separated = scanner.accept_word("t") || scanner.skip_space();
  const std::optional<int64_t> clock = separated ? scan_clock(scanner) : std::nullopt;
  if (!days || !clock || !scanner.at_end()) return false;
  const std::optional<absl::TimeZone> zone = find_time_zone(text.substr(space + 1));
  const std::optional<int64_t> instant =
      zone ? local_to_utc(*days * kMicrosPerDay + *clock / kNanosPerMicro, *zone) : std::nullopt;
  value = instant.value_or(0);
  return instant && value >= kMinTimestamp && value <= kMaxTimestamp;
}

std::optional<int64_t> parse_utc_offset(std::string_view text) {
  TextScanner scanner(trim_ascii_space(text));
  if (scanner.accept_word("z") || scanner.accept_word("utc")) {
    return scanner.at_end() ? std::optional<int64_t>(0) : std::nullopt;
  }
  const int sign = scanner.sign();
  int64_t seconds = 0;
  for (const int64_t unit : {3600, 60, 1}) {
    if (unit != 3600) scanner.accept(':');
    const size_t before = scanner.rest().size();
    const int64_t field = scanner.number(2).value_or(0);
    if (sign == 0 || before - scanner.rest().size() != 2 || field > (unit == 3600 ? 23 : 59)) break;
    seconds += field * unit;
    if (scanner.at_end()) return sign * seconds;
  }
  return std::nullopt;
}

char* write_date(char* out, int64_t days) {
  const CivilDate date = civil_from_days(days);
  const uint32_t year = date.year < 0 ? -date.year : date.year;
  if (date.year < 0 || date.year > 9999) {
    *out++ = date.year < 0 ? '-' : '+';
    if (year > 9999) out = write_integer(out, year / 10'000);
  }
  out = store_chars(out, split_pairs(year / 100 % 100, 0x0f) | kEightZeroChars, 2);
  return write_fields(out, kShortDateLayout, year % 100, date.month, date.day);
}

char* write_time(char* out, int64_t nanoseconds) {
  out = write_clock(out, nanoseconds / kNanosPerSecond);
  const uint32_t fraction = nanoseconds % kNanosPerSecond;
  if (fraction == 0) return out;
  const uint32_t nanos = fraction % kNanosPerMicro;
  out = write_micros(out, fraction / kNanosPerMicro, nanos != 0);
  return nanos == 0 ? out : store_digits(out, nanos, 3);
}

char* write_timestamp(char* out, int64_t microseconds) {
  out = write_date(out, floor_div(microseconds, kMicrosPerDay));
  *out++ = ' ';
  const uint64_t in_day = floor_mod(microseconds, kMicrosPerDay);
  out = write_clock(out, in_day / kMicrosPerSecond);
  const uint32_t fraction = in_day % kMicrosPerSecond;
  return fraction == 0 ? out : write_micros(out, fraction, false);
}

}  // namespace frun
