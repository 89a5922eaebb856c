#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/avro_wire.hpp"
#include "core/data/error.hpp"

// Kinetica's requests, responses and records are all Avro binary. The C++ type of a value gives
// its Avro type: a string is also `bytes`, a vector an array, and a map a map.

namespace frun {

using KineticaOptions = std::map<std::string, std::string>;

class KineticaWriter {
 public:
  explicit KineticaWriter(std::string& out) : out_(out) {}

  void put(int64_t value) {
    char bytes[kMaxAvroLongSize];
    out_.append(bytes, write_avro_long(bytes, value));
  }
  void put(std::string_view bytes) {
    put(static_cast<int64_t>(bytes.size()));
    out_ += bytes;
  }
  /// A float or a double.
  template <class T>
  void put_real(T value) {
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put_block(items, [this](const T& item) { this->put(item); });
  }
  template <class T>
  void put(const std::map<std::string, T>& entries) {
    put_block(entries, [this](const auto& entry) {
      this->put(entry.first);
      this->put(entry.second);
    });
  }

 private:
  template <class Items, class Put>
  void put_block(const Items& items, Put put_item) {
    if (!items.empty()) put(static_cast<int64_t>(items.size()));
    for (const auto& item : items) put_item(item);
    put(int64_t{0});
  }

  std::string& out_;
};

/// Bytes that do not follow their schema.
class KineticaWireError : public RunError {
 public:
  KineticaWireError() : RunError("the server sent bytes that do not follow Kinetica's protocol") {}
};

/// Reads bytes that kChunkPadding more follow. Throws KineticaWireError.
class KineticaReader {
 public:
  explicit KineticaReader(std::string_view bytes) : in_(bytes) {}

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }
  /// Passes over the next fields, which have these types.
  template <class... T>
  void skip() {
    (next<T>(), ...);
  }
  void expect_end() const { expect(in_.left() == 0); }

 private:
  static void expect(bool read) {
    if (!read) throw KineticaWireError();
  }

  void get(bool& value) { value = next<uint8_t>() != 0; }
  void get(uint8_t& value) { expect(in_.read_plain(value)); }
  void get(float& value) { expect(in_.read_plain(value)); }
  void get(double& value) { expect(in_.read_plain(value)); }
  void get(int64_t& value) { expect(in_.read_long(value)); }
  void get(std::string_view& bytes) { expect(in_.read_bytes(bytes)); }
  void get(std::string& bytes) { bytes = next<std::string_view>(); }
  template <class T>
  void get(std::vector<T>& items) {
    get_blocks([&] { items.push_back(next<T>()); });
  }
  template <class T>
  void get(std::map<std::string, T>& entries) {
    get_blocks([&] { get(entries[next<std::string>()]); });
  }
  /// Every item takes a byte, so a false count fails where the bytes end.
  template <class Get>
  void get_blocks(Get get_item) {
    while (true) {
      size_t count = 0;
      expect(in_.read_item_count(count));
      if (count == 0) return;
      for (; count != 0; --count) get_item();
    }
  }

  AvroCursor in_;
};

}  // namespace frun
