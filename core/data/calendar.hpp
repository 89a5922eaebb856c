#pragma once

#include <cstdint>

// The proleptic Gregorian calendar. Days count from 1970-01-01.

namespace frun {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;
inline constexpr int64_t kNanosPerMicro = 1000;
inline constexpr int64_t kNanosPerSecond = kMicrosPerSecond * kNanosPerMicro;
inline constexpr int64_t kNanosPerDay = kMicrosPerDay * kNanosPerMicro;

/// Division that rounds down, and its remainder. `divisor` is positive.
constexpr int64_t floor_div(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t floor_mod(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

struct CivilDate {
  int32_t year = 1970;
  int32_t month = 1;
  int32_t day = 1;

  bool operator==(const CivilDate&) const = default;
};

constexpr bool is_leap_year(int32_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

constexpr int32_t days_in_month(int32_t year, int32_t month) {
  if (month == 2) return is_leap_year(year) ? 29 : 28;
  return 30 | (month ^ (month >> 3));
}

/// DATE and TIMESTAMP hold the years from -kMaxYear to kMaxYear.
inline constexpr int32_t kMaxYear = 262'142;

constexpr bool is_valid(const CivilDate& date) {
  return date.year >= -kMaxYear && date.year <= kMaxYear && date.month >= 1 && date.month <= 12 &&
         date.day >= 1 && (date.day <= 28 || date.day <= days_in_month(date.year, date.month));
}

// The two conversions follow Neri and Schneider, "Euclidean affine functions and their application
// to calendar algorithms". Years start in March, and are shifted to be positive.
inline constexpr uint32_t kCalendarShiftYears = 400 * 800;
inline constexpr uint32_t kCalendarShiftDays = 719'468 + 146'097 * 800;

constexpr int64_t days_from_civil(const CivilDate& date) {
  const uint32_t early = date.month <= 2 ? 1 : 0;
  const uint32_t year = static_cast<uint32_t>(date.year) + kCalendarShiftYears - early;
  const uint32_t month = date.month + 12 * early;
  const uint32_t century = year / 100;
  const uint32_t days =
      1461 * year / 4 - century + century / 4 + (979 * month - 2919) / 32 + date.day - 1;
  return int64_t{days} - kCalendarShiftDays;
}

constexpr CivilDate civil_from_days(int64_t days) {
  const uint32_t quarter_days = 4 * (static_cast<uint32_t>(days) + kCalendarShiftDays) + 3;
  const uint32_t century = quarter_days / 146'097;
  const uint64_t in_century = uint64_t{2'939'745} * (quarter_days % 146'097 | 3);
  const uint32_t in_year = static_cast<uint32_t>(in_century) / 2'939'745 / 4;
  const uint32_t month_and_day = 2141 * in_year + 197'913;
  const uint32_t early = in_year >= 306 ? 1 : 0;
  return {static_cast<int32_t>(100 * century + (in_century >> 32) + early - kCalendarShiftYears),
          static_cast<int32_t>((month_and_day >> 16) - 12 * early),
          static_cast<int32_t>((month_and_day & 0xffff) / 2141 + 1)};
}

inline constexpr int64_t kMinDate = days_from_civil({-kMaxYear, 1, 1});
inline constexpr int64_t kMaxDate = days_from_civil({kMaxYear, 12, 31});
inline constexpr int64_t kMinTimestamp = kMinDate * kMicrosPerDay;
inline constexpr int64_t kMaxTimestamp = (kMaxDate + 1) * kMicrosPerDay - 1;
/// Any timestamp plus or minus a few such lengths stays within 64 bits.
inline constexpr int64_t kMaxWindowLength = int64_t{10'000} * 366 * kMicrosPerDay;

/// Sunday is 0.
constexpr int64_t day_of_week(int64_t days) { return floor_mod(days + 4, 7); }
/// Monday is 1, and Sunday 7.
constexpr int64_t iso_day_of_week(int64_t days) { return floor_mod(days + 3, 7) + 1; }
/// January 1 is 1.
constexpr int64_t day_of_year(int64_t days) {
  return days - days_from_civil({civil_from_days(days).year, 1, 1}) + 1;
}

/// A week of ISO 8601, which belongs to the year of its Thursday.
struct IsoWeek {
  int32_t year;
  int32_t week;
};

constexpr IsoWeek iso_week(int64_t days) {
  const int64_t thursday = days + 4 - iso_day_of_week(days);
  return {civil_from_days(thursday).year, static_cast<int32_t>((day_of_year(thursday) + 6) / 7)};
}

}  // namespace frun
