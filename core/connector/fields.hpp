#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "core/data/error.hpp"

// Small structures as bytes in the state folder. A structure lists its members in a static
// `fields(self)`, so changing that list changes the state's format.

namespace frun {

static_assert(std::endian::native == std::endian::little);

template <class T>
concept PlainField = std::is_integral_v<T> || std::is_enum_v<T>;
template <class T>
concept HasFields = requires(T& value) { T::fields(value); };

class FieldWriter {
 public:
  explicit FieldWriter(std::string& out) : out_(out) {}

  template <PlainField T>
  void put(T value) {
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put(std::string_view text) {
    put(uint64_t{text.size()});
    out_ += text;
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(uint64_t{items.size()});
    for (const T& item : items) put(item);
  }
  template <class Key, class T>
  void put(const std::map<Key, T>& entries) {
    put(uint64_t{entries.size()});
    for (const auto& [key, value] : entries) {
      put(key);
      put(value);
    }
  }
  template <HasFields T>
  void put(const T& value) {
    std::apply([this](const auto&... members) { (this->put(members), ...); }, T::fields(value));
  }

 private:
  std::string& out_;
};

/// Throws RunError where the bytes end early.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  template <PlainField T>
  void get(T& value) {
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
  }
  /// Points into the reader's bytes.
  void get(std::string_view& text) { text = take(next<uint64_t>()); }
  void get(std::string& text) { text = next<std::string_view>(); }
  template <class T>
  void get(std::optional<T>& value) {
    if (next<uint8_t>() != 0) value = next<T>();
  }
  template <class T>
  void get(std::vector<T>& items) {
    items.clear();
    for (auto count = next<uint64_t>(); count != 0; --count) items.push_back(next<T>());
  }
  template <class Key, class T>
  void get(std::map<Key, T>& entries) {
    for (auto count = next<uint64_t>(); count != 0; --count) get(entries[next<Key>()]);
  }
  template <HasFields T>
  void get(T& value) {
    std::apply([this](auto&... members) { (this->get(members), ...); }, T::fields(value));
  }

  bool at_end() const { return rest_.empty(); }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  std::string_view take(size_t size) {
    if (size > rest_.size()) throw RunError("a record of the state ends early");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

template <class T>
std::string pack_fields(const T& value) {
  std::string bytes;
  FieldWriter(bytes).put(value);
  return bytes;
}

template <class T>
T unpack_fields(std::string_view bytes) {
  return FieldReader(bytes).next<T>();
}

}  // namespace frun
