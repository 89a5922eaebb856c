#include <array>

#include "core/data/calendar.hpp"
#include "core/data/text.hpp"
#include "core/data/text_digits.hpp"

namespace frun {
namespace {

/// What precedes each field that is not the first, by IntervalUnit.
constexpr std::string_view kIntervalSeparators = "?-? ::";

IntervalUnit next_unit(IntervalUnit unit) {
  return static_cast<IntervalUnit>(static_cast<int>(unit) + 1);
}

char separator_before(IntervalUnit unit) { return kIntervalSeparators[static_cast<size_t>(unit)]; }

}  // namespace

int64_t interval_unit_size(IntervalUnit unit) {
  constexpr std::array<int64_t, 6> kSizes{
      12, 1, kMicrosPerDay, kMicrosPerHour, kMicrosPerMinute, kMicrosPerSecond};
  return kSizes[static_cast<size_t>(unit)];
}

std::optional<int64_t> parse_interval(std::string_view text, const DataType& type) {
  TextScanner scanner(trim_ascii_space(text));
  const bool negative = scanner.sign() < 0;
  const std::optional<int64_t> leading = scanner.number(kMaxInt64DecimalPrecision);
  if (!leading) return std::nullopt;
  int128 total = int128{*leading} * interval_unit_size(type.first_unit);
  for (IntervalUnit unit = type.first_unit; unit < type.last_unit;) {
    const int64_t limit = interval_unit_size(unit);
    unit = next_unit(unit);
    const bool separated =
        unit == IntervalUnit::Hour ? scanner.skip_space() : scanner.accept(separator_before(unit));
    const std::optional<int64_t> field = separated ? scanner.number(2) : std::nullopt;
    if (!field || *field * interval_unit_size(unit) >= limit) return std::nullopt;
    total += int128{*field} * interval_unit_size(unit);
  }
  if (type.last_unit == IntervalUnit::Second && scanner.accept('.')) {
    const std::optional<int64_t> fraction = scanner.billionths();
    if (!fraction) return std::nullopt;
    total += *fraction / kNanosPerMicro;
  }
  if (negative) total = -total;
  if (!scanner.at_end() || !fits_int64(total)) return std::nullopt;
  return static_cast<int64_t>(total);
}

char* write_interval(char* out, int64_t value, const DataType& type) {
  const bool ends_in_seconds = type.last_unit == IntervalUnit::Second;
  // What is too short to show has no minus.
  *out++ = value <= -(ends_in_seconds ? 1 : interval_unit_size(type.last_unit)) ? '-' : '+';
  const auto size = static_cast<uint64_t>(magnitude(value));
  const uint64_t leading = size / interval_unit_size(type.first_unit);
  if (type.first_unit == IntervalUnit::Minute && ends_in_seconds && leading < 10) *out++ = '0';
  out = write_decimal(out, leading, 0, false);
  for (IntervalUnit unit = type.first_unit; unit < type.last_unit;) {
    const uint64_t rest = size % interval_unit_size(unit);
    unit = next_unit(unit);
    *out++ = separator_before(unit);
    out = store_digits(out, rest / interval_unit_size(unit), 2);
  }
  const uint32_t micros = size % kMicrosPerSecond;
  if (!ends_in_seconds || (micros == 0 && type.first_unit == IntervalUnit::Day)) return out;
  *out++ = '.';
  return store_digits(out, micros, 6);
}

}  // namespace frun
