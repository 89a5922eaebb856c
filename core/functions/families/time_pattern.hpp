#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/data/types.hpp"

namespace frun {

class TextScanner;

/// A date and a time of day.
struct CivilInstant {
  int64_t days = 0;
  int64_t nanos = 0;
};

/// A format in the manner of strftime, with the specifiers of Rust's chrono. Times have no zone: an
/// offset is written as UTC's, and `read` leaves applying one to its caller.
class TimePattern {
 public:
  enum class Use : uint8_t { Write, Read };

  /// For a DATE, TIME or TIMESTAMP. Throws std::invalid_argument for an unknown specifier, for one
  /// that `type` cannot fill, or if reading would not find enough for a `type`.
  TimePattern(std::string_view pattern, TypeId type, Use use);

  /// The room that `write` needs.
  size_t max_size() const { return max_size_; }
  char* write(char* out, CivilInstant instant) const;
  /// If so, `write` gives the same text for both.
  bool writes_alike(CivilInstant a, CivilInstant b) const {
    return a.days == b.days && a.nanos / resolution_ == b.nanos / resolution_;
  }
  /// What `read` passes over.
  struct Leniency {
    /// The offset or the name of a zone, as written.
    std::string_view zone;
    /// Seconds ahead of UTC, if the time is local and a specifier such as %z has read them.
    int64_t offset = 0;
    /// A full year had fewer than four digits.
    bool has_short_year = false;
  };
  /// Nothing if the text does not fit the pattern, or contradicts itself.
  std::optional<CivilInstant> read(std::string_view text, Leniency* leniency = nullptr) const;

  enum class Field : uint8_t {
    Year,
    Century,
    ShortYear,
    IsoYear,
    ShortIsoYear,
    Month,
    Day,
    DayOfYear,
    Weekday,
    IsoWeekday,
    IsoWeek,
    SundayWeek,
    MondayWeek,
    EpochSecond,
    Hour,
    ClockHour,
    Afternoon,
    Minute,
    Second,
    Nanosecond,
    None,
  };
  enum class Style : uint8_t { Literal, Number, Name, Fraction, Offset };

  struct Item {
    Style style = Style::Literal;
    Field field = Field::None;
    /// The digits of a number, or the letters of a name; 0 for as many as it takes.
    int width = 0;
    /// What pads a number, if anything.
    char pad = '\0';
    /// A literal, the point before a fraction, UTC's offset, or names that each end in a space.
    std::string text;
  };

  /// What has been read of each field.
  using Fields = std::array<std::optional<int64_t>, static_cast<size_t>(Field::None)>;

 private:
  void append_items(std::string_view pattern);
  void append_specifier(TextScanner& scanner);

  TypeId type_;
  std::vector<Item> items_;
  size_t max_size_ = 0;
  /// The nanoseconds of its finest field, up to a day.
  int64_t resolution_;
};

}  // namespace frun
