#include "core/functions/families/time_pattern.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "core/data/calendar.hpp"
#include "core/data/text.hpp"
#include "core/data/text_digits.hpp"
#include "core/functions/characters.hpp"

namespace frun {
namespace {

using PatternField = TimePattern::Field;
using PatternStyle = TimePattern::Style;
using PatternItem = TimePattern::Item;

constexpr std::string_view kMonthNames =
    "January February March April May June July August September October November December ";
constexpr std::string_view kWeekdayNames =
    "Sunday Monday Tuesday Wednesday Thursday Friday Saturday ";
constexpr int64_t kSecondsPerDay = 86'400;

struct Specifier {
  std::string_view spelling;
  PatternStyle style;
  PatternField field;
  int width = 0;
  char pad = '\0';
  /// With the style Literal: the pattern that this stands for.
  std::string_view text;
};

constexpr auto kSpecifiers = [] {
  using enum PatternField;
  using enum PatternStyle;
  const auto same_as = [](std::string_view spelling, std::string_view pattern) {
    return Specifier{spelling, Literal, None, 0, '\0', pattern};
  };
  return std::to_array<Specifier>({
      {"Y", Number, Year, 4, '0'},
      {"C", Number, Century, 2, '0'},
      {"y", Number, ShortYear, 2, '0'},
      {"G", Number, IsoYear, 4, '0'},
      {"g", Number, ShortIsoYear, 2, '0'},
      {"m", Number, Month, 2, '0'},
      {"d", Number, Day, 2, '0'},
      {"e", Number, Day, 2, ' '},
      {"j", Number, DayOfYear, 3, '0'},
      {"w", Number, Weekday, 1},
      {"u", Number, IsoWeekday, 1},
      {"V", Number, IsoWeek, 2, '0'},
      {"U", Number, SundayWeek, 2, '0'},
      {"W", Number, MondayWeek, 2, '0'},
      {"s", Number, EpochSecond, 13},
      {"H", Number, Hour, 2, '0'},
      {"k", Number, Hour, 2, ' '},
      {"I", Number, ClockHour, 2, '0'},
      {"l", Number, ClockHour, 2, ' '},
      {"M", Number, Minute, 2, '0'},
      {"S", Number, Second, 2, '0'},
      {"f", Number, Nanosecond, 9, '0'},
      {"B", Name, Month, 0, '\0', kMonthNames},
      {"b", Name, Month, 3, '\0', kMonthNames},
      {"A", Name, Weekday, 0, '\0', kWeekdayNames},
      {"a", Name, Weekday, 3, '\0', kWeekdayNames},
      {"p", Name, Afternoon, 0, '\0', "AM PM "},
      {"P", Name, Afternoon, 0, '\0', "am pm "},
      {".f", Fraction, Nanosecond, 0, '\0', "."},
      {".3f", Fraction, Nanosecond, 3, '\0', "."},
      {".6f", Fraction, Nanosecond, 6, '\0', "."},
      {".9f", Fraction, Nanosecond, 9, '\0', "."},
      {"3f", Fraction, Nanosecond, 3},
      {"6f", Fraction, Nanosecond, 6},
      {"9f", Fraction, Nanosecond, 9},
      {"z", Offset, None, 0, '\0', "+0000"},
      {":z", Offset, None, 0, '\0', "+00:00"},
      {"::z", Offset, None, 0, '\0', "+00:00:00"},
      {":::z", Offset, None, 0, '\0', "+00"},
      {"#z", Offset, None, 0, '\0', "+00"},
      {"Z", Offset, None, 0, '\0', "UTC"},
      same_as("h", "%b"),
      same_as("D", "%m/%d/%y"),
      same_as("x", "%D"),
      same_as("F", "%Y-%m-%d"),
      same_as("v", "%e-%b-%Y"),
      same_as("R", "%H:%M"),
      same_as("T", "%H:%M:%S"),
      same_as("X", "%T"),
      same_as("r", "%I:%M:%S %p"),
      same_as("c", "%a %b %e %T %Y"),
      same_as("+", "%FT%T%.f%:z"),
      same_as("t", "\t"),
      same_as("n", "\n"),
  });
}();

int64_t pattern_field(PatternField field, CivilInstant instant) {
  using enum PatternField;
  const int64_t days = instant.days;
  const auto seconds = static_cast<uint32_t>(instant.nanos / kNanosPerSecond);
  switch (field) {
    case Year: return civil_from_days(days).year;
    case Century: return floor_div(civil_from_days(days).year, 100);
    case ShortYear: return floor_mod(civil_from_days(days).year, 100);
    case IsoYear: return iso_week(days).year;
    case ShortIsoYear: return floor_mod(iso_week(days).year, 100);
    case Month: return civil_from_days(days).month;
    case Day: return civil_from_days(days).day;
    case DayOfYear: return day_of_year(days);
    case Weekday: return day_of_week(days);
    case IsoWeekday: return iso_day_of_week(days);
    case IsoWeek: return iso_week(days).week;
    case SundayWeek: return (day_of_year(days) + 6 - day_of_week(days)) / 7;
    case MondayWeek: return (day_of_year(days) + 7 - iso_day_of_week(days)) / 7;
    case EpochSecond: return days * kSecondsPerDay + seconds;
    case Hour: return seconds / 3600;
    case ClockHour: return (seconds / 3600 + 11) % 12 + 1;
    case Afternoon: return seconds / 3600 / 12;
    case Minute: return seconds / 60 % 60;
    case Second: return seconds % 60;
    case Nanosecond: return instant.nanos % kNanosPerSecond;
    case None: break;
  }
  return 0;
}

int64_t nanos_in_unit(PatternField field) {
  using enum PatternField;
  switch (field) {
    case Nanosecond: return 1;
    case EpochSecond:
    case Second: return kNanosPerSecond;
    case Minute: return 60 * kNanosPerSecond;
    case Hour:
    case ClockHour:
    case Afternoon: return 3600 * kNanosPerSecond;
    default: return kSecondsPerDay * kNanosPerSecond;
  }
}

bool is_full_year(PatternField field) {
  return field == PatternField::Year || field == PatternField::IsoYear;
}

/// The value that a field's first name stands for.
int64_t first_named_value(PatternField field) { return field == PatternField::Month ? 1 : 0; }

std::string_view take_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find(' '));
  names.remove_prefix(name.size() + 1);
  return name;
}

char* write_pattern_text(char* out, std::string_view text) {
  for (const char c : text) *out++ = c;
  return out;
}

char* write_pattern_number(char* out, const PatternItem& item, int64_t value) {
  if (item.width == 2 && item.pad == '0' && value >= 0 && value < 100) {
    return store_chars(out, split_pairs(value, 0x0f) | kEightZeroChars, 2);
  }
  if (value < 0 || (value > 9999 && is_full_year(item.field))) *out++ = value < 0 ? '-' : '+';
  value = std::abs(value);
  for (int digits = item.width - 1; item.pad != '\0' && digits > 0; --digits) {
    if (value < power_of_ten(digits)) *out++ = item.pad;
  }
  return write_integer(out, value);
}

char* write_pattern_fraction(char* out, const PatternItem& item, int64_t nanos) {
  int digits = item.width;
  while (item.width == 0 && nanos % power_of_ten(9 - digits) != 0) digits += 3;
  if (digits == 0) return out;
  out = write_pattern_text(out, item.text);
  *out = static_cast<char>('0' + nanos / 100'000'000);
  store_digits(out + 1, nanos % 100'000'000, 8);
  return out + digits;
}

char* write_pattern_name(char* out, const PatternItem& item, int64_t value) {
  std::string_view names = item.text;
  for (int64_t i = first_named_value(item.field); i < value; ++i) take_name(names);
  const std::string_view name = take_name(names);
  return write_pattern_text(out, item.width == 0 ? name : name.substr(0, item.width));
}

std::optional<int64_t> read_pattern_number(TextScanner& scanner, const PatternItem& item) {
  scanner.skip_space();
  const bool is_signed = is_full_year(item.field) || item.field == PatternField::EpochSecond;
  const int sign = is_signed ? scanner.sign() : 0;
  const std::optional<int64_t> value =
      scanner.number(sign == 0 ? item.width : std::max(item.width, 6));
  return value && sign < 0 ? -*value : value;
}

std::optional<int64_t> read_pattern_name(TextScanner& scanner, const PatternItem& item) {
  std::string_view names = item.text;
  for (int64_t value = first_named_value(item.field); !names.empty(); ++value) {
    const std::string_view name = take_name(names);
    if (scanner.accept_word(name) || scanner.accept_word(name.substr(0, 3))) return value;
  }
  return std::nullopt;
}

std::optional<int64_t> read_pattern_fraction(TextScanner& scanner, const PatternItem& item) {
  if (!item.text.empty()) return scanner.accept('.') ? scanner.billionths() : 0;
  const std::string_view digits = scanner.take_while(is_ascii_digit, item.width);
  return std::ssize(digits) == item.width ? TextScanner(digits).billionths() : std::nullopt;
}

bool is_not_ascii_space(char c) { return !is_ascii_space(c); }

/// Takes the longest offset, since text such as "]" or ":" may follow it.
std::optional<int64_t> read_pattern_offset(TextScanner& scanner) {
  constexpr std::string_view kLongest = "+00:00:00";
  std::string_view text = TextScanner(scanner).take_while(is_not_ascii_space, kLongest.size());
  while (!text.empty() && !parse_utc_offset(text)) text.remove_suffix(1);
  scanner.accept_word(text);
  return parse_utc_offset(text);
}

/// White space in a pattern stands for any amount of it.
bool read_pattern_literal(TextScanner& scanner, std::string_view literal) {
  return std::all_of(literal.begin(), literal.end(), [&](char c) {
    if (is_ascii_space(c)) scanner.skip_space();
    return is_ascii_space(c) || scanner.accept(c);
  });
}

/// The item's value or offset, or else 0. Nothing if the text does not fit.
std::optional<int64_t> read_pattern_item(TextScanner& scanner, const PatternItem& item) {
  switch (item.style) {
    case PatternStyle::Number: return read_pattern_number(scanner, item);
    case PatternStyle::Name: return read_pattern_name(scanner, item);
    case PatternStyle::Fraction: return read_pattern_fraction(scanner, item);
    case PatternStyle::Literal:
      return read_pattern_literal(scanner, item.text) ? std::optional<int64_t>(0) : std::nullopt;
    case PatternStyle::Offset: break;
  }
  scanner.skip_space();
  if (item.text != "UTC") return read_pattern_offset(scanner);
  scanner.take_while(is_not_ascii_space);
  return 0;
}

/// Puts together fields that were read. Those out of range give some other instant.
class FieldResolver {
 public:
  explicit FieldResolver(const TimePattern::Fields& fields) : fields_(fields) {}

  /// Nothing if there are too few fields.
  std::optional<CivilInstant> instant(TypeId type) const {
    using enum PatternField;
    if (has(EpochSecond)) {
      const int64_t seconds = get(EpochSecond);
      return CivilInstant{floor_div(seconds, kSecondsPerDay),
                          floor_mod(seconds, kSecondsPerDay) * kNanosPerSecond + get(Nanosecond)};
    }
    const bool has_clock = has(Minute) && (has(Hour) || (has(ClockHour) && has(Afternoon)));
    const std::optional<int64_t> date = days();
    if ((type != TypeId::Time && !date) || (type != TypeId::Date && !has_clock))
      return std::nullopt;
    const int64_t hour = has(Hour) ? get(Hour) : get(ClockHour) % 12 + 12 * get(Afternoon);
    const int64_t seconds = (hour * 3600 + get(Minute) * 60 + get(Second)) % kSecondsPerDay;
    return CivilInstant{date.value_or(0), seconds * kNanosPerSecond + get(Nanosecond)};
  }

 private:
  bool has(PatternField field) const { return fields_[static_cast<size_t>(field)].has_value(); }
  int64_t get(PatternField field) const { return fields_[static_cast<size_t>(field)].value_or(0); }

  /// Two digits stand for 1970 to 2069, unless the century is given.
  int32_t year(PatternField full, PatternField two_digits) const {
    if (has(full)) return std::clamp<int64_t>(get(full), -kMaxYear, kMaxYear);
    const int64_t guess = get(two_digits) < 70 ? 20 : 19;
    return (has(PatternField::Century) ? get(PatternField::Century) : guess) * 100 +
           get(two_digits);
  }

  std::optional<int64_t> days() const {
    using enum PatternField;
    const bool has_year = has(Year) || has(ShortYear);
    const int32_t civil_year = year(Year, ShortYear);
    if (has_year && has(Month) && has(Day)) {
      return days_from_civil(
          {civil_year, static_cast<int32_t>(get(Month)), static_cast<int32_t>(get(Day))});
    }
    const int64_t new_year = days_from_civil({civil_year, 1, 1});
    if (has_year && has(DayOfYear)) return new_year + get(DayOfYear) - 1;
    if (!has(Weekday) && !has(IsoWeekday)) return std::nullopt;
    // Week 1 starts on the first `first_weekday` from `from` on.
    const auto in_week = [&](int64_t from, int64_t first_weekday, PatternField week) {
      return from + floor_mod(first_weekday - day_of_week(from), 7) + 7 * (get(week) - 1) +
             floor_mod(get(has(Weekday) ? Weekday : IsoWeekday) - first_weekday, 7);
    };
    if (has_year && has(SundayWeek)) return in_week(new_year, 0, SundayWeek);
    if (has_year && has(MondayWeek)) return in_week(new_year, 1, MondayWeek);
    if (!has(IsoWeek) || (!has(IsoYear) && !has(ShortIsoYear))) return std::nullopt;
    return in_week(days_from_civil({year(IsoYear, ShortIsoYear), 1, 1}) - 3, 1, IsoWeek);
  }

  const TimePattern::Fields& fields_;
};

}  // namespace

TimePattern::TimePattern(std::string_view pattern, TypeId type, Use use)
    : type_(type), resolution_(nanos_in_unit(Field::None)) {
  append_items(pattern);
  Fields present;
  for (const Item& item : items_) {
    max_size_ += item.style == Style::Literal ? item.text.size() : kMaxScalarTextSize;
    if (item.field == Field::None) continue;
    present[static_cast<size_t>(item.field)] = 1;
    resolution_ = std::min(resolution_, nanos_in_unit(item.field));
    if (use == Use::Write && type == TypeId::Time && item.field < Field::Hour) {
      throw std::invalid_argument("the format has a part of a date, which a TIME lacks");
    }
  }
  if (use == Use::Read && !FieldResolver(present).instant(type)) {
    throw std::invalid_argument(
        fmt::format("the format has too few fields to make a {}", DataType{type}.to_string()));
  }
}

void TimePattern::append_items(std::string_view pattern) {
  for (TextScanner scanner(pattern); !scanner.at_end();) {
    if (!scanner.accept('%')) {
      items_.push_back({.text = std::string(scanner.take_while([](char c) { return c != '%'; }))});
    } else if (scanner.accept('%')) {
      items_.push_back({.text = "%"});
    } else {
      append_specifier(scanner);
    }
  }
}

void TimePattern::append_specifier(TextScanner& scanner) {
  const std::string_view modifier =
      scanner.take_while([](char c) { return c == '-' || c == '_' || c == '0'; }, 1);
  for (const Specifier& known : kSpecifiers) {
    if (!scanner.rest().starts_with(known.spelling)) continue;
    if (!modifier.empty() && known.style != Style::Number) break;
    scanner.accept_word(known.spelling);
    if (known.style == Style::Literal) return append_items(known.text);
    Item item{known.style, known.field, known.width, known.pad, std::string(known.text)};
    if (!modifier.empty() && known.field != Field::EpochSecond) {
      item.pad = modifier == "-" ? '\0' : (modifier == "_" ? ' ' : '0');
    }
    return items_.push_back(std::move(item));
  }
  throw std::invalid_argument(fmt::format("the format has an unknown specifier \"%{}{}\"", modifier,
                                          Characters::first(scanner.rest())));
}

char* TimePattern::write(char* out, CivilInstant instant) const {
  for (const Item& item : items_) {
    if (item.field == Field::None) {
      out = write_pattern_text(out, item.text);
      continue;
    }
    const int64_t value = pattern_field(item.field, instant);
    switch (item.style) {
      case Style::Name: out = write_pattern_name(out, item, value); break;
      case Style::Fraction: out = write_pattern_fraction(out, item, value); break;
      default: out = write_pattern_number(out, item, value);
    }
  }
  return out;
}

std::optional<CivilInstant> TimePattern::read(std::string_view text, Leniency* leniency) const {
  TextScanner scanner(text);
  Fields fields;
  for (const Item& item : items_) {
    const char* start = scanner.rest().data();
    const std::optional<int64_t> value = read_pattern_item(scanner, item);
    if (!value) return std::nullopt;
    if (leniency != nullptr && (item.style == Style::Offset || is_full_year(item.field))) {
      const std::string_view taken = trim_ascii_space({start, scanner.rest().data()});
      if (item.style == Style::Offset) {
        leniency->zone = taken;
        if (*value != 0) leniency->offset = *value;
      }
      leniency->has_short_year |= is_full_year(item.field) && taken.size() < 4;
    }
    if (item.field == Field::None) continue;
    std::optional<int64_t>& field = fields[static_cast<size_t>(item.field)];
    if (field && field != value) return std::nullopt;
    field = value;
  }
  const std::optional<CivilInstant> instant = FieldResolver(fields).instant(type_);
  if (!scanner.at_end() || !instant || instant->days < kMinDate || instant->days > kMaxDate) {
    return std::nullopt;
  }
  if (leniency != nullptr && fields[static_cast<size_t>(Field::EpochSecond)]) leniency->offset = 0;
  // Writing the instant must give back each field, which also checks their ranges.
  const auto first = static_cast<size_t>(type_ == TypeId::Time ? Field::Hour : Field::Year);
  for (size_t i = first; i < fields.size(); ++i) {
    if (fields[i] && fields[i] != pattern_field(static_cast<Field>(i), *instant))
      return std::nullopt;
  }
  return instant;
}

}  // namespace frun
