#include "core/data/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

namespace frun {
namespace {

template <class T>
uint64_t hash_value(uint64_t hash, const T& value) {
  if constexpr (std::is_same_v<T, StringRef>) {
    return hash_string(hash, value);
  } else if constexpr (std::is_same_v<T, int128>) {
    return hash_word(hash_word(hash, static_cast<uint64_t>(value)),
                     static_cast<uint64_t>(value >> 64));
  } else if constexpr (std::is_same_v<T, double>) {
    return hash_word(hash, std::bit_cast<uint64_t>(value));
  } else {
    return hash_word(hash, static_cast<uint64_t>(value));
  }
}

}  // namespace

uint64_t hash_bytes(uint64_t seed, std::string_view bytes) {
  return hash_word(seed, XXH3_64bits(bytes.data(), bytes.size()));
}

uint128 fingerprint_bytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return uint128{hash.high64} << 64 | hash.low64;
}

void hash_columns(std::span<const Column> columns, std::span<const size_t> keys,
                  std::span<uint64_t> hashes) {
  constexpr uint64_t kSeed = 0x2545f4914f6cdd1d;
  std::fill(hashes.begin(), hashes.end(), kSeed);
  for (const size_t key : keys) {
    with_physical(columns[key].physical(), [&]<class T>() {
      const ColumnView<T> values = columns[key].view<T>();
      for (size_t row = 0; row < hashes.size(); ++row) {
        hashes[row] = hash_value(hashes[row], values[row]);
      }
    });
  }
}

}  // namespace frun
