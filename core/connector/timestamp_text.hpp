#pragma once

#include <array>
#include <limits>

#include "core/data/calendar.hpp"
#include "core/data/text.hpp"
#include "core/data/text_digits.hpp"
#include "core/data/unaligned.hpp"

// The timestamps of a stream mostly share their minute with the one before. These two remember
// its text, "YYYY-MM-DD HH:MM", and so skip the calendar.

namespace frun {

inline constexpr size_t kMinuteTextSize = 16;

/// Gives the results of `read_timestamp`.
class TimestampReader {
 public:
  bool read(std::string_view text, int64_t& value) {
    if (read_in_same_minute(text, value)) return true;
    if (!read_timestamp(text, value)) return false;
    int64_t micros = 0;
    if (read_seconds(text, micros) && text[7] == '-' && (text[10] == ' ' || text[10] == 'T') &&
        text[13] == ':') {
      std::memcpy(minute_text_.data(), text.data(), kMinuteTextSize);
      minute_ = value - micros;
    }
    return true;
  }

  /// False also for a valid text in another minute or form.
  bool read_in_same_minute(std::string_view text, int64_t& value) const {
    int64_t micros = 0;
    if (!read_seconds(text, micros)) return false;
    value = minute_ + micros;
    return load_unaligned<uint128>(text.data()) == load_unaligned<uint128>(minute_text_.data());
  }

 private:
  /// Reads exactly ":SS[.ffffff][Z]" after the minute.
  static bool read_seconds(std::string_view text, int64_t& micros) {
    constexpr size_t kSecondsEnd = kMinuteTextSize + 3;
    const char* data = text.data();
    if (text.size() < kSecondsEnd || data[kMinuteTextSize] != ':' ||
        data[kMinuteTextSize + 1] > '5')
      return false;
    const size_t size = text.size() - (text.back() == 'Z' ? 1 : 0);
    // Two digits of seconds and six of their fraction are the microseconds.
    uint64_t digits =
        load_unaligned<uint16_t>(data + kMinuteTextSize + 1) ^ (kEightZeroChars & 0xffff);
    if (size != kSecondsEnd) {
      const size_t count = size - kSecondsEnd - 1;
      if (count - 1 >= 6 || data[kSecondsEnd] != '.') return false;
      digits |= (load_unaligned<uint64_t>(data + size - 8) ^ kEightZeroChars) >> (64 - 8 * count)
                                                                                     << 16;
    }
    micros = static_cast<int64_t>(number_from_digits(digits));
    return non_digits(digits) == 0;
  }

  std::array<char, kMinuteTextSize> minute_text_{'1', '9', '7', '0', '-', '0', '1', '-',
                                                 '0', '1', ' ', '0', '0', ':', '0', '0'};
  int64_t minute_ = 0;
};

/// Gives the results of `write_timestamp`.
class TimestampWriter {
 public:
  char* write(char* out, int64_t value) {
    const uint64_t micros = static_cast<uint64_t>(value) - static_cast<uint64_t>(minute_);
    if (micros >= kMicrosPerMinute) return write_in_new_minute(out, value);
    std::memcpy(out, minute_text_.data(), kMinuteTextSize);
    const uint64_t digits = digits_from_number(micros);
    const uint64_t chars = digits | kEightZeroChars;
    out = store_chars(out + kMinuteTextSize, ':' | (chars & 0xffff) << 8, 3);
    if (digits >> 16 == 0) return out;
    return store_chars(out, '.' | chars >> 16 << 8, digits >> 40 == 0 ? 4 : 7);
  }

 private:
  char* write_in_new_minute(char* out, int64_t value) {
    char* end = write_timestamp(out, value);
    // A year of more than four digits has a sign.
    if (is_ascii_digit(*out)) {
      std::memcpy(minute_text_.data(), out, kMinuteTextSize);
      minute_ = value - floor_mod(value, kMicrosPerMinute);
    }
    return end;
  }

  std::array<char, kMinuteTextSize> minute_text_{};
  /// At first, before every timestamp.
  int64_t minute_ = std::numeric_limits<int64_t>::min();
};

}  // namespace frun
