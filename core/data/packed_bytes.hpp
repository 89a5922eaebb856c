#pragma once

#include <bit>
#include <string>
#include <type_traits>

#include "core/data/error.hpp"
#include "core/data/string_ref.hpp"

// Values one after another, as stored state has them: numbers little-endian and in their own width,
// and a string as its 32-bit size and its bytes.

namespace frun {

static_assert(std::endian::native == std::endian::little);

class Packer {
 public:
  template <class... Values>
  void put(const Values&... values) {
    (put_one(values), ...);
  }
  void put_bytes(const void* data, size_t size) {
    bytes_.append(static_cast<const char*>(data), size);
  }

  std::string_view bytes() const { return bytes_; }
  void clear() { bytes_.clear(); }

 private:
  template <class T>
  void put_one(const T& value) {
    if constexpr (std::is_same_v<T, StringRef>) {
      put_one(static_cast<uint32_t>(value.size()));
      bytes_ += value.view();
    } else {
      static_assert(std::is_scalar_v<T> || sizeof(T) == 2 * sizeof(int64_t));
      put_bytes(&value, sizeof value);
    }
  }

  std::string bytes_;
};

/// Throws RunError rather than read past the end.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  /// A long string points into the bytes.
  template <class T>
  T take() {
    if constexpr (std::is_same_v<T, StringRef>) {
      return StringRef(take_bytes(take<uint32_t>()));
    } else {
      T value;
      copy_to(&value, sizeof value);
      return value;
    }
  }
  std::string_view take_bytes(size_t size) {
    if (size > rest_.size()) throw RunError("a block of the stored state is too short");
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }
  void copy_to(void* data, size_t size) { take_bytes(size).copy(static_cast<char*>(data), size); }

 private:
  std::string_view rest_;
};

}  // namespace frun
