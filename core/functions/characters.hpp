#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "core/data/byte_scan.hpp"

// The two ways to count along a string: Bytes, and the Characters of valid UTF-8.

namespace frun {

struct Bytes {
  static int64_t count(std::string_view text) { return static_cast<int64_t>(text.size()); }
  /// The bytes in the first `count` units, or in all there are.
  static size_t offset(std::string_view text, int64_t count) {
    return std::clamp<int64_t>(count, 0, Bytes::count(text));
  }
};

struct Characters {
  static bool starts_one(char byte) { return static_cast<int8_t>(byte) >= -0x40; }

  static int64_t count(std::string_view text) {
    return static_cast<int64_t>(count_bytes(text, [](auto bytes) { return bytes >= -0x40; }));
  }
  static size_t offset(std::string_view text, int64_t count) {
    if (count <= 0 || count >= Bytes::count(text)) return Bytes::offset(text, count);
    size_t at = 0;
    for (; at < text.size(); ++at) {
      if (starts_one(text[at]) && --count < 0) break;
    }
    return at;
  }
  static std::string_view first(std::string_view text) { return text.substr(0, offset(text, 1)); }
  static std::string_view last(std::string_view text) {
    size_t at = text.size();
    while (at > 0 && !starts_one(text[--at])) {
    }
    return text.substr(at);
  }
};

}  // namespace frun
