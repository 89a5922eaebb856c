#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

// The syntax of CSV. CR and LF each end a record and empty lines are none, so CRLF needs no rule.

namespace frun {

/// A quote that stays open over a line break for longer than this was never closed.
inline constexpr size_t kMaxMultilineFieldBytes = size_t{16} << 20;

constexpr bool is_line_break(char c) { return c == '\n' || c == '\r'; }

struct CsvDialect {
  char delimiter = ',';
  char quote = '"';
  bool quoting = true;
  bool double_quote = true;
  std::optional<char> escape;
  std::optional<char> comment;
  bool trim = false;

  /// Whether `c` is space that may surround a value.
  bool trims(char c) const { return trim && (c == ' ' || c == '\t') && c != delimiter; }
  bool ends_field(char c) const { return c == delimiter || is_line_break(c); }
};

/// Matches line breaks and one more byte, for a ByteCursor.
struct LineBreaksAnd {
  char byte;

  template <class Vector>
  Vector operator()(Vector bytes) const {
    return (bytes == static_cast<int8_t>(byte)) | (bytes == '\n') | (bytes == '\r');
  }
};

struct QuoteOrEscape {
  char quote;
  char escape;

  template <class Vector>
  Vector operator()(Vector bytes) const {
    return (bytes == static_cast<int8_t>(quote)) | (bytes == static_cast<int8_t>(escape));
  }
};

/// The offset of the first line break from `at` on, or the text's size.
size_t find_line_break(std::string_view text, size_t at);

inline size_t skip_line_breaks(std::string_view text, size_t at) {
  while (at < text.size() && is_line_break(text[at])) ++at;
  return at;
}

/// Whether an unquoted value stands for NULL.
inline bool spells_csv_null(std::string_view text) {
  if (text.size() != 4) return text.empty();
  return std::memcmp(text.data(), "NULL", 4) == 0 || std::memcmp(text.data(), "null", 4) == 0;
}

/// One value of a record.
struct CsvField {
  std::string_view text;
  bool quoted = false;
  /// Whether `text` lies in the input, not in the scratch string.
  bool in_place = true;
  /// Where its delimiter, its line break or the end of the input is.
  size_t end = 0;
};

/// The value of what stands between a field's quotes, in `scratch`.
std::string_view unescape_csv(const CsvDialect& dialect, std::string_view text,
                              std::string& scratch);

/// Reads the field that starts at `at`; nothing if its quotes are broken.
std::optional<CsvField> read_csv_field(const CsvDialect& dialect, std::string_view text, size_t at,
                                       std::string& scratch);

/// Whether it holds only delimiters and space.
bool is_blank_csv_row(const CsvDialect& dialect, std::string_view record);

/// The bytes of the first `count` lines, or of all if there are fewer. Nothing if more are needed.
std::optional<size_t> skip_csv_lines(std::string_view text, size_t count, bool at_end);

/// The first whole record from `at` on that is no comment.
std::optional<std::string_view> next_csv_record(const CsvDialect& dialect, std::string_view text,
                                                size_t at, bool at_end);

/// A quick way past whole records from `at`, where one starts. It stops at the start of one, at
/// the latest of the first that is unfinished or needs a CsvScanner.
size_t skip_regular_csv(const CsvDialect& dialect, std::string_view text, size_t at);

/// Finds where one record, or one comment, ends.
///
/// A quote is special only where it starts a field. It is broken if it is never closed, or if more
/// of the field follows its closing quote. The record then ends with the line on which it opened,
/// and the lines that it seemed to hold are records again.
///
/// A text that ends at this record's line break or a later record's gives the same answer as the
/// whole, so decoders agree with the framer.
class CsvScanner {
 public:
  /// The record's size, without its line break. `text` starts with the record. If that gives
  /// nothing, more bytes are needed: the next call passes them after the same ones, and scanning
  /// goes on where it was.
  std::optional<size_t> scan(const CsvDialect& dialect, std::string_view text, bool at_end);

  /// Whether it waits for the rest of a record.
  bool is_midway() const { return at_ != 0; }

 private:
  size_t at_ = 0;
  /// The opening quote of the field being read.
  std::optional<size_t> open_;
  bool ignores_quotes_ = false;
};

}  // namespace frun
