#include "formats/json/json_bytes.hpp"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/data/text.hpp"

namespace frun {
namespace {

constexpr std::string_view kBase58Digits =
    "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";

/// Rewrites big-endian digits of base `from` in base `to`. Each leading zero stays one.
std::string in_other_base(std::string_view digits, unsigned from, unsigned to) {
  std::string reversed;
  for (const char digit : digits) {
    unsigned carry = static_cast<uint8_t>(digit);
    for (size_t i = 0; i < reversed.size() || carry != 0; ++i, carry /= to) {
      if (i == reversed.size()) reversed += '\0';
      carry += from * static_cast<uint8_t>(reversed[i]);
      reversed[i] = static_cast<char>(carry % to);
    }
  }
  reversed.append(std::min(digits.find_first_not_of('\0'), digits.size()), '\0');
  return {reversed.rbegin(), reversed.rend()};
}

std::string_view hex_prefix(JsonFlavor::Bytes spelling) {
  return spelling == JsonFlavor::Bytes::CHex ? "0x" : "\\x";
}

}  // namespace

bool read_spelled_bytes(JsonFlavor::Bytes spelling, std::string_view text, std::string& bytes) {
  if (spelling == JsonFlavor::Bytes::Base64) {
    return absl::Base64Unescape({text.data(), text.size()}, &bytes);
  }
  if (spelling == JsonFlavor::Bytes::Base58) {
    if (text.size() > 2 * kMaxBase58Bytes || text.find_first_not_of(kBase58Digits) != text.npos) {
      return false;
    }
    bytes = text;
    for (char& digit : bytes) digit = static_cast<char>(kBase58Digits.find(digit));
    bytes = in_other_base(bytes, kBase58Digits.size(), 256);
    return bytes.size() <= kMaxBase58Bytes;
  }
  if (text.starts_with(hex_prefix(spelling))) text.remove_prefix(2);
  bytes.resize(text.size() / 2);
  return read_hex(text, bytes.data());
}

void write_spelled_bytes(JsonFlavor::Bytes spelling, std::string_view bytes, std::string& text) {
  if (spelling == JsonFlavor::Bytes::Base64) {
    absl::Base64Escape({bytes.data(), bytes.size()}, &text);
  } else if (spelling == JsonFlavor::Bytes::Base58) {
    if (bytes.size() > kMaxBase58Bytes) {
      throw RunError(fmt::format("a binary value has {} bytes, and the limit for base58 is {}",
                                 bytes.size(), kMaxBase58Bytes));
    }
    text = in_other_base(bytes, 256, kBase58Digits.size());
    for (char& digit : text) digit = kBase58Digits[static_cast<uint8_t>(digit)];
  } else {
    text.assign(hex_prefix(spelling)).resize(2 + 2 * bytes.size());
    write_hex(text.data() + 2, bytes);
  }
}

}  // namespace frun
