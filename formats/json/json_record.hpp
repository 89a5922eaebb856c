#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/record_writer.hpp"
#include "core/data/column_matcher.hpp"
#include "formats/json/json_fields.hpp"

namespace frun {

enum class JsonForm : uint8_t {
  Envelope,  ///< {"insert": ROW}, {"delete": ROW} or {"update": ROW}
  Plain,     ///< ROW
  // A JsonParser knows only those two.
  Debezium,   ///< {"op": "u", "before": ROW, "after": ROW}, perhaps as a "payload"
  Weighted,   ///< {"weight": N, "data": ROW}
  Snowflake,  ///< ROW, with "__action", "__stream_id" and "__seq_number"
};

/// A record, taken apart.
struct JsonRecord {
  struct Member {
    /// Unescaped.
    std::string_view key;
    /// As written, in the record's text.
    std::string_view value;
    /// The one column that takes the value as it is; or else, any columns that take it or its
    /// parts.
    std::optional<size_t> column;
    const Routes* routes = nullptr;
  };

  /// Nothing if it is neither: then `fault` says why, or is empty if it just has no column.
  std::optional<JsonForm> form;
  std::string fault;
  ChangeKind kind = ChangeKind::Insert;
  /// The members of the row.
  std::vector<Member> row;
  std::string_view row_text;
  /// It has no members but the row's or the one that holds the row, other values under the same
  /// keys could not change its form, and each key alone says which column takes its value.
  bool is_regular = true;
};

/// Reads any record, with simdjson, and validates all of it.
class JsonParser {
 public:
  /// A record that fits both forms is taken for the `expected` one, or else for an envelope.
  JsonParser(const ColumnMatcher& columns, JsonFields& fields,
             std::optional<JsonForm> expected = {});
  ~JsonParser();

  /// `text` is an object as JsonScanner found it, followed by kChunkPadding readable bytes. The
  /// result lasts until the next `parse`.
  const JsonRecord& parse(std::string_view text);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace frun
