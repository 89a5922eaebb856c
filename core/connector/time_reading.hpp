#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/text.hpp"

namespace frun {

/// A `date_format`, compiled.
class DateFormat;
/// A `timezone`, loaded.
struct InputZone;

/// Takes a Java pattern, a strftime format (which holds a %), ISO, POSIX, POSIXMILLIS, POSIXMICROS
/// or POSIXNANOS. Throws std::invalid_argument, which says what is wrong with it.
std::shared_ptr<const DateFormat> make_date_format(std::string_view text);
/// Takes an IANA name or an offset. Throws std::invalid_argument.
std::shared_ptr<const InputZone> make_input_zone(std::string_view name);

/// How one column's dates and times are spelled, and where their clocks are.
///
/// A TIMESTAMP is stored in UTC. One without an offset is taken to be in `zone`, or else in UTC.
/// A DATE or a TIME that is cut from an instant is the one that clocks in `zone` show.
struct TimeReading {
  /// Null for ISO 8601.
  std::shared_ptr<const DateFormat> format;
  std::shared_ptr<const InputZone> zone;

  bool is_default() const { return !format && !zone; }
  /// There is a format other than ISO, so a number's text may be a time.
  bool reads_numbers() const;

  // `type` is DATE, TIME or a TIMESTAMP, and `value` is as its column holds it. Each of these is
  // false if there is no such value.

  bool read(TypeId type, std::string_view text, int64_t& value) const;
  /// From microseconds since 1970-01-01 00:00:00 UTC.
  bool from_instant(TypeId type, int64_t micros, int64_t& value) const;
  /// From microseconds since 1970-01-01 00:00:00 on a clock in `zone`.
  bool from_local(TypeId type, int64_t micros, int64_t& value) const;

  /// Why the format cannot give a `type`, or nothing.
  std::string check(TypeId type) const;
  /// For a text that `read` refused: the cause, or the option that would read it. May be empty.
  std::string hint(TypeId type, std::string_view text) const;
};

/// A Java pattern that reads some text, and what it gives.
struct DateGuess {
  std::string_view pattern;
  TypeId type;
};
/// The common patterns, ISO 8601 aside, that read `text`. Those that put the day first lead.
std::vector<DateGuess> guess_date_formats(std::string_view text);
/// The first of `guesses` that swaps the first one's day and month, or null.
const DateGuess* rival_date_guess(const std::vector<DateGuess>& guesses);

}  // namespace frun
