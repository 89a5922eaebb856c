#pragma once

#include <span>

#include "core/data/column.hpp"

namespace frun {

/// Folds one word into a running hash. Every bit of the result depends on every bit of both.
inline uint64_t hash_word(uint64_t hash, uint64_t word) {
  const uint128 product = uint128{hash ^ word} * 0x9e3779b97f4a7c15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

uint64_t hash_bytes(uint64_t seed, std::string_view bytes);
uint128 fingerprint_bytes(std::string_view bytes);

inline uint64_t hash_string(uint64_t hash, const StringRef& text) {
  return text.is_inline() ? hash_word(hash_word(hash, text.head()), text.tail())
                          : hash_bytes(hash, text.view());
}

/// Fills `hashes` with a hash of each row's values in the columns numbered `keys`. It depends on
/// the values alone, not on their types' width or nullability, nor on the run.
void hash_columns(std::span<const Column> columns, std::span<const size_t> keys,
                  std::span<uint64_t> hashes);

}  // namespace frun
