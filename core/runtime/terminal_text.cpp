#include "core/runtime/terminal_text.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include "core/sql/characters.hpp"

namespace frun {
namespace {

/// Removes the first character of `text`, and gives it. A byte that starts none gives -1.
int32_t take_code_point(std::string_view& text) {
  const Character first = first_character(text).value_or(Character{-1, 1});
  text.remove_prefix(first.size);
  return first.code;
}

bool steers_terminal(int32_t point) {
  return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    const char* start = text.data();
    const int32_t point = take_code_point(text);
    if (!steers_terminal(point) || kept.find(*start) != std::string_view::npos) {
      shown.append(start, text.data());
    } else if (point == '\n' || point == '\t' || point == '\r') {
      shown += point == '\n' ? "\\n" : point == '\t' ? "\\t" : "\\r";
    } else if (point < 0x80) {
      shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(*start));
    } else {
      shown += fmt::format("\\u{:04x}", point);
    }
  }
  return shown;
}

std::string as_valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const char* start = text.data();
    const bool is_valid = take_code_point(text) >= 0;
    valid += is_valid ? std::string_view(start, text.data()) : "\uFFFD";
  }
  return valid;
}

std::string one_line(std::string_view text) {
  constexpr size_t kShownBytes = 300;
  std::string line = as_valid_utf8(text.substr(0, kShownBytes));
  for (char& c : line) {
    if (static_cast<unsigned char>(c) < ' ') c = ' ';
  }
  return text.size() > kShownBytes ? line + "..." : line;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(take_code_point(text));
  return width;
}

std::string format_count(uint64_t count) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string format_seconds(double seconds) {
  if (seconds < 0.00995) return fmt::format("{:.1f} ms", seconds * 1000);
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const auto whole = static_cast<uint64_t>(seconds + 0.05);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace frun
