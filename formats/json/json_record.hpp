#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/column_matcher.hpp"
#include "core/connector/record_writer.hpp"

namespace frun {

enum class JsonForm : uint8_t {
  Envelope,  ///< {"insert": ROW}, {"delete": ROW} or {"update": ROW}
  Plain,     ///< ROW
};

/// A record, taken apart.
struct JsonRecord {
  struct Member {
    /// Unescaped.
    std::string_view key;
    /// As written, in the record's text.
    std::string_view value;
    std::optional<size_t> column;
  };

  /// Nothing if it is neither: then `fault` says why, or is empty if it just has no column.
  std::optional<JsonForm> form;
  std::string fault;
  ChangeKind kind = ChangeKind::Insert;
  /// The members of the row.
  std::vector<Member> row;
  /// It has no members but the row's or the one that holds the row, and other values under the
  /// same keys could not change its form.
  bool is_regular = true;
};

/// The size of the number, `true`, `false` or `null` that starts `text`, or 0. NaN, Infinity and
/// -Infinity count as numbers, because Python and others write them.
size_t json_word_size(std::string_view text);

/// Reads any record, with simdjson, and validates all of it.
class JsonParser {
 public:
  explicit JsonParser(const ColumnMatcher& columns);
  ~JsonParser();

  /// `text` is an object as JsonScanner found it, followed by kChunkPadding readable bytes. The
  /// result lasts until the next `parse`.
  const JsonRecord& parse(std::string_view text);

  /// The contents of a string, given the padded text between its quotes; nothing if they are
  /// invalid. The result lasts until the next `unescape`.
  std::optional<std::string_view> unescape(std::string_view text);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace frun
