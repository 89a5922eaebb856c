#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>

#include "core/data/column.hpp"

namespace frun {

/// Signed 64-bit counts that each take one byte of their owner's, since nearly all are small. The
/// others are kept here, under that byte's address. A zero byte is the count zero.
///
/// Threads: owned by one partition.
class SmallCounts {
 public:
  int64_t get(const std::byte* count) const {
    const auto small = static_cast<int8_t>(*count);
    return small != kLarge ? small : get_large(count);
  }
  void add(std::byte* count, int64_t change) { set(count, get(count) + change); }
  /// A count must be set to zero before its byte is freed.
  void set(std::byte* count, int64_t value) {
    if (static_cast<int8_t>(*count) == kLarge || !is_small(value)) [[unlikely]] {
      return set_large(count, value);
    }
    *count = static_cast<std::byte>(value);
  }

  Column column(std::span<std::byte* const> counts) const;

 private:
  static constexpr int8_t kLarge = INT8_MIN;

  static bool is_small(int64_t value) { return value > kLarge && value <= INT8_MAX; }
  int64_t get_large(const std::byte* count) const;
  void set_large(std::byte* count, int64_t value);

  absl::flat_hash_map<const std::byte*, int64_t> large_;
};

}  // namespace frun
