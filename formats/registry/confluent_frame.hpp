#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Confluent's framing of a message: a zero byte, the big-endian id of its writer's schema, and the
// payload.

namespace frun {

inline constexpr size_t kConfluentHeaderSize = 5;

/// Nothing if `message` does not start with a header.
inline std::optional<uint32_t> confluent_schema_id(std::string_view message) {
  if (message.size() < kConfluentHeaderSize || message[0] != '\0') return std::nullopt;
  uint32_t id = 0;
  for (size_t i = 1; i < kConfluentHeaderSize; ++i) id = id << 8 | static_cast<uint8_t>(message[i]);
  return id;
}

inline std::string confluent_header(uint32_t id) {
  return {'\0', static_cast<char>(id >> 24), static_cast<char>(id >> 16),
          static_cast<char>(id >> 8), static_cast<char>(id)};
}

}  // namespace frun
