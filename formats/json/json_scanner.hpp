#pragma once

#include <bitset>
#include <optional>
#include <string_view>

#include "core/data/json_syntax.hpp"

namespace frun {

/// The most objects and arrays that may be open at once within a record.
inline constexpr size_t kMaxJsonDepth = 128;

/// The first offset from `at` on that is not between records. The brackets and commas of arrays
/// count as space there, so an array can be cut after any element and decoded from any.
inline size_t skip_json_separators(std::string_view text, size_t at) {
  const auto separates = [](char c) {
    return is_json_space(c) || c == ',' || c == '[' || c == ']';
  };
  while (at < text.size() && text[at] != '{' && separates(text[at])) ++at;
  return at;
}

/// The last offset after `from` at which a record starts whatever came before, or 0: a `{` that
/// starts a line and follows a `}`, which no valid value holds.
size_t last_sure_json_start(std::string_view text, size_t from);

/// Finds where one record ends, from its brackets and strings alone, so that a mistake within it
/// costs nothing else.
///
/// A record is cut off when a string reaches the end of its line, or a bracket stands where none
/// can. If that shows on its first line, it ends with that line. Otherwise it ends before the
/// first later line that looks like a new record, which may lie before the place where it showed.
///
/// A text that ends anywhere between this record and a later one gives the same answer as the
/// whole, so decoders agree with the framer.
class JsonScanner {
 public:
  enum class Fault : uint8_t { None, NotAnObject, CutOff, TooDeep };
  struct Extent {
    size_t size;
    Fault fault;
  };

  /// With `single_line`, every line break ends a record.
  explicit JsonScanner(bool single_line) : single_line_(single_line) {}

  /// `text` starts with the record. If that gives nothing, more bytes are needed: the next call
  /// passes them after the same ones, and scanning goes on where it was.
  std::optional<Extent> scan(std::string_view text, bool at_end);

 private:
  enum class Phase : uint8_t { Start, Brackets, StrayValue, RestOfLine, NextRecord };
  static constexpr size_t kNone = std::string_view::npos;

  struct Progress {
    Phase phase = Phase::Start;
    size_t at = 0;
    Fault fault = Fault::None;
    size_t fault_at = 0;
    size_t first_line_end = kNone;

    bool in_string = false;
    size_t escaped_at = kNone;
    size_t depth = 0;
    std::bitset<kMaxJsonDepth> is_array;

    /// Of the line being read, while only space has come; and the least of the record's lines.
    size_t indent = 0;
    size_t inner_indent = kNone;
  };

  // Each returns whether the record ends at `progress_.at`.
  bool scan_brackets(std::string_view text);
  bool scan_stray_value(std::string_view text);
  bool scan_rest_of_line(std::string_view text);
  bool scan_to_next_record(std::string_view text);

  Fault take_bracket(std::string_view text, size_t at);
  bool fail(Fault fault, size_t at);
  bool starts_record(std::string_view text, size_t at) const;

  bool single_line_;
  Progress progress_;
};

}  // namespace frun
