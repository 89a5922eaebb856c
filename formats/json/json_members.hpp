#pragma once

#include <string>
#include <string_view>

#include "core/data/json_reader.hpp"
#include "formats/json/json_scanner.hpp"

namespace frun {

/// Walks the members of a JSON object, or the elements of an array, and validates what it passes.
class JsonMembers {
 public:
  /// `text` is not empty. For a scalar, there are no members.
  JsonMembers(JsonReader& reader, std::string_view text)
      : reader_(reader), rest_(text.substr(1)), is_object_(text[0] == '{') {
    done_ = !is_object_ && text[0] != '[';
  }

  /// Moves to the next one. False at the end, and at a fault.
  bool next();
  bool is_malformed() const { return malformed_; }
  bool is_object() const { return is_object_; }

  /// Unescaped. Empty in an array.
  std::string_view key() const { return key_; }
  /// As written.
  std::string_view value() const { return value_; }
  size_t position() const { return count_ - 1; }

 private:
  bool accept(char c);
  bool take_key();

  JsonReader& reader_;
  std::string_view rest_;
  bool is_object_;
  bool done_;
  bool malformed_ = false;
  size_t count_ = 0;
  std::string_view key_;
  std::string_view value_;
  std::string unescaped_;
};

}  // namespace frun
