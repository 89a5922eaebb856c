#include <fast_float/fast_float.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/data/text.hpp"
#include "core/data/text_digits.hpp"
#include "core/data/unaligned.hpp"

namespace frun {
namespace {

constexpr uint32_t kEightDigitLimit = 100'000'000;
constexpr uint64_t kSixteenDigitLimit = uint64_t{kEightDigitLimit} * kEightDigitLimit;

/// The value of 1 to 16 plain digits, or -1 for any other text.
inline int64_t read_short_digits(const char* data, size_t size) {
  if (size - 1 < 8) {
    const uint64_t digits = load_digits(data, size);
    return non_digits(digits) != 0 ? -1 : static_cast<int64_t>(number_from_digits(digits));
  }
  if (size - 1 >= 16) return -1;
  const uint64_t high = (load_unaligned<uint64_t>(data) ^ kEightZeroChars) << (8 * (16 - size));
  const uint64_t low = load_unaligned<uint64_t>(data + size - 8) ^ kEightZeroChars;
  if ((non_digits(high) | non_digits(low)) != 0) return -1;
  return static_cast<int64_t>(number_from_digits(high) * kEightDigitLimit +
                              number_from_digits(low));
}

/// The text as `from_chars` wants it: without white space or a plus sign.
std::string_view bare_number(std::string_view text) {
  text = trim_ascii_space(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return text;
}

[[gnu::noinline]] bool read_any_integer(std::string_view text, int64_t& value) {
  text = bare_number(text);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

template <class T>
bool read_float(std::string_view text, double& value) {
  text = bare_number(text);
  T parsed = 0;
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), parsed);
  value = canonical(parsed);
  // A number past the type's range is infinite, or zero.
  return error != std::errc::invalid_argument && end == text.end();
}

/// The digits of a number, on both sides of its point, as one sequence that ends in zeros.
struct DigitSequence {
  std::string_view whole;
  std::string_view fraction;

  int64_t size() const { return static_cast<int64_t>(whole.size() + fraction.size()); }
  int operator[](int64_t index) const {
    if (index < 0 || index >= size()) return 0;
    const auto at = static_cast<size_t>(index);
    return (at < whole.size() ? whole[at] : fraction[at - whole.size()]) - '0';
  }
  /// The place of the first digit from `index` on that is not zero, or `size()`.
  int64_t next_nonzero(int64_t index) const {
    index = std::clamp<int64_t>(index, 0, size());
    while (index < size() && (*this)[index] == 0) ++index;
    return index;
  }
};

std::optional<int64_t> scan_exponent(TextScanner& scanner) {
  if (!scanner.accept_word("e")) return 0;
  const bool negative = scanner.sign() < 0;
  const std::string_view digits = scanner.digits();
  if (digits.empty()) return std::nullopt;
  constexpr int64_t kBeyondAnyText = int64_t{1} << 48;
  int64_t exponent = 0;
  for (const char c : digits) exponent = std::min(exponent * 10 + (c - '0'), kBeyondAnyText);
  return negative ? -exponent : exponent;
}

struct SpelledNumber {
  bool negative;
  DigitSequence digits;
  /// How many of the digits precede the point once the exponent is applied.
  int64_t point;
};

std::optional<SpelledNumber> scan_number(std::string_view text) {
  TextScanner scanner(trim_ascii_space(text));
  const bool negative = scanner.sign() < 0;
  DigitSequence digits{scanner.digits(), {}};
  if (scanner.accept('.')) digits.fraction = scanner.digits();
  const std::optional<int64_t> exponent = scan_exponent(scanner);
  if (digits.size() == 0 || !exponent || !scanner.at_end()) return std::nullopt;
  return SpelledNumber{negative, digits, static_cast<int64_t>(digits.whole.size()) + *exponent};
}

[[gnu::noinline]] bool read_any_decimal(std::string_view text, int precision, int scale,
                                        Rounding rounding, int128& value) {
  const std::optional<SpelledNumber> number = scan_number(text);
  if (!number) return false;
  const auto& [negative, digits, point] = *number;

  value = 0;
  const int64_t begin = digits.next_nonzero(0);
  if (begin == digits.size()) return true;
  const int64_t end = point + scale;
  if (end - begin > precision) return false;
  for (int64_t i = begin; i < end; ++i) value = value * 10 + digits[i];

  // The last kept digit, the first dropped one and whether any follows decide the rounding.
  const int sticky = digits.next_nonzero(end + 1) < digits.size() ? 1 : 0;
  const int last = digits[end - 1];
  const int tail = last * 100 + digits[end] * 10 + sticky;
  value = (negative ? last - value : value - last) +
          divide_rounded(negative ? -tail : tail, 100, rounding);
  return magnitude(value) < magnitude(power_of_ten(precision));
}

inline char* write_short_unsigned(char* out, uint32_t value) {
  // The size does not wait for the digits, so neither does what is written next.
  static constexpr std::array<uint32_t, 9> kLeastOfSize{
      0, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, kEightDigitLimit};
  const uint32_t guess = std::bit_width(value) * 1233 >> 12;  // 1233 / 4096 is about log10(2).
  return store_digits(out, value, guess + (value >= kLeastOfSize[guess] ? 1 : 0));
}

inline char* write_sixteen_digits(char* out, uint64_t value) {
  return store_digits(store_digits(out, value / kEightDigitLimit, 8), value % kEightDigitLimit, 8);
}

inline char* write_unsigned(char* out, uint64_t value) {
  if (value < kEightDigitLimit) return write_short_unsigned(out, value);
  if (value < kSixteenDigitLimit) {
    return store_digits(write_short_unsigned(out, value / kEightDigitLimit),
                        value % kEightDigitLimit, 8);
  }
  return write_sixteen_digits(write_short_unsigned(out, value / kSixteenDigitLimit),
                              value % kSixteenDigitLimit);
}

char* write_wide_unsigned(char* out, uint128 value) {
  if (value >> 64 == 0) return write_unsigned(out, value);
  return write_sixteen_digits(write_wide_unsigned(out, value / kSixteenDigitLimit),
                              value % kSixteenDigitLimit);
}

char* append_text(char* out, std::string_view text) {
  return std::copy(text.begin(), text.end(), out);
}

/// Writes `digits` with a point before the last `scale`, which is positive, and a digit before it.
char* write_with_point(char* out, std::string_view digits, size_t scale) {
  const size_t whole = digits.size() - std::min(scale, digits.size());
  out = append_text(out, whole == 0 ? "0" : digits.substr(0, whole));
  *out++ = '.';
  out = std::fill_n(out, scale - (digits.size() - whole), '0');
  return append_text(out, digits.substr(whole));
}

/// Uses an exponent unless it would be from `min_plain` to `max_plain`.
template <class T>
char* write_extreme_float(char* out, T value, int min_plain, int max_plain) {
  if (value < 0) *out++ = '-';
  std::array<char, kMaxScalarTextSize> text{};
  char* end =
      std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific).ptr;
  char* mark = std::find(text.begin(), end, 'e');
  const int exponent = static_cast<int>(*parse_integer({mark + 1, end}));
  if (exponent < min_plain || exponent > max_plain) {
    return write_integer(append_text(out, {text.begin(), mark + 1}), exponent);
  }
  const std::string_view digits(text.begin(), std::remove(text.begin(), mark, '.'));
  const int scale = static_cast<int>(digits.size()) - 1 - exponent;
  if (scale > 0) return write_with_point(out, digits, scale);
  return append_text(std::fill_n(append_text(out, digits), -scale, '0'), ".0");
}

/// Most data has been written with few decimals. No two numbers of up to 15 digits give the same
/// double, so one that gives `value` is its shortest text. Null if it finds none.
template <class T>
char* write_few_decimals(char* out, T value) {
  constexpr uint32_t kUnit = 1'000'000;
  const double size = std::abs(value);
  if (!std::is_same_v<T, double> || size < 0.001 || size >= 1e9) return nullptr;
  const auto millionths = static_cast<int64_t>(std::rint(size * kUnit));
  if (static_cast<double>(millionths) / kUnit != size) return nullptr;
  *out = '-';
  out = write_unsigned(out + (value < 0 ? 1 : 0), millionths / kUnit);
  *out++ = '.';
  const uint64_t digits = digits_from_number(millionths % kUnit * 100);
  return store_chars(out, digits | kEightZeroChars, 8 - std::countl_zero(digits) / 8);
}

template <class T>
char* write_float(char* out, T value, int min_plain, int max_plain) {
  const T size = std::abs(value);
  constexpr T kEveryIntegerExact = uint64_t{1} << std::numeric_limits<T>::digits;
  if (size < kEveryIntegerExact) {
    const auto whole = static_cast<int64_t>(value);
    if (static_cast<T>(whole) == value) return append_text(write_integer(out, whole), ".0");
    if (char* end = write_few_decimals(out, value)) return end;
    if (size >= T(0.001)) return fmt::format_to(out, FMT_COMPILE("{}"), value);
  }
  if (std::isnan(value)) return append_text(out, "NaN");
  if (std::isinf(value)) return append_text(out, value < 0 ? "-inf" : "inf");
  return write_extreme_float(out, value, min_plain, max_plain);
}

}  // namespace

bool read_integer(std::string_view text, int64_t& value) {
  const size_t sign = text.starts_with('-') ? 1 : 0;
  const int64_t size = read_short_digits(text.data() + sign, text.size() - sign);
  if (size < 0) return read_any_integer(text, value);
  value = sign != 0 ? -size : size;
  return true;
}

bool read_decimal(std::string_view text, int precision, int scale, Rounding rounding,
                  int128& value) {
  // Most texts are short, have no exponent and need no rounding.
  const size_t sign = text.starts_with('-') ? 1 : 0;
  uint64_t digits = 0;
  size_t at = sign;
  const auto scan_digits = [&] {
    const size_t begin = at;
    for (; at < text.size() && is_ascii_digit(text[at]); ++at) {
      digits = digits * 10 + (text[at] - '0');
    }
    return static_cast<int64_t>(at - begin);
  };
  const int64_t whole = scan_digits();
  if (at < text.size() && text[at] == '.') ++at;
  const int64_t fraction = scan_digits();
  if (at != text.size() || whole == 0 || whole > precision - scale || fraction > scale ||
      whole + fraction > kMaxInt64DecimalPrecision) {
    return read_any_decimal(text, precision, scale, rounding, value);
  }
  const int128 size = digits * power_of_ten(scale - static_cast<int>(fraction));
  value = sign != 0 ? -size : size;
  return true;
}

std::optional<int128> parse_unsigned(std::string_view text) {
  if (int64_t narrow = 0; read_integer(text, narrow)) {
    return narrow >= 0 ? std::optional<int128>(narrow) : std::nullopt;
  }
  text = bare_number(text);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional<int128>(value) : std::nullopt;
}

std::optional<Decimal> parse_exact_number(std::string_view text) {
  const std::optional<SpelledNumber> number = scan_number(text);
  if (!number) return std::nullopt;
  int64_t end = number->digits.size();
  while (end > 0 && number->digits[end - 1] == 0) --end;
  const int64_t scale = end == 0 ? 0 : std::max<int64_t>(end - number->point, 0);
  if (scale > kMaxDecimalPrecision) return std::nullopt;
  Decimal value{0, static_cast<int>(scale)};
  const bool fits =
      read_decimal(text, kMaxDecimalPrecision, value.scale, Rounding::TowardZero, value.digits);
  return fits ? std::optional(value) : std::nullopt;
}

bool read_double(std::string_view text, double& value) { return read_float<double>(text, value); }
bool read_real(std::string_view text, double& value) { return read_float<float>(text, value); }

char* write_integer(char* out, int64_t value) {
  *out = '-';
  return write_unsigned(out + (value < 0 ? 1 : 0), static_cast<uint64_t>(magnitude(value)));
}

char* write_decimal(char* out, int128 value, int scale, bool trim_zeros) {
  if (value < 0) *out++ = '-';
  const uint128 size = magnitude(value);
  if (scale == 0) return write_wide_unsigned(out, size);
  if (scale <= 8 && size >> 64 == 0) {
    const auto unit = static_cast<uint64_t>(power_of_ten(scale));
    out = write_unsigned(out, static_cast<uint64_t>(size) / unit);
    *out++ = '.';
    out = store_digits(out, static_cast<uint64_t>(size) % unit, scale);
  } else {
    std::array<char, kMaxScalarTextSize> digits{};
    out = write_with_point(out, {digits.data(), write_wide_unsigned(digits.data(), size)}, scale);
  }
  if (!trim_zeros) return out;
  while (out[-1] == '0') --out;
  return out[-1] == '.' ? out - 1 : out;
}

char* write_double(char* out, double value) { return write_float(out, value, -5, 15); }
char* write_real(char* out, double value) {
  return write_float(out, static_cast<float>(value), -6, 12);
}

}  // namespace frun
