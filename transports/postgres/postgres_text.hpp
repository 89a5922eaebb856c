#pragma once

#include <deque>

#include "core/data/json_reader.hpp"

// Values as PostgreSQL writes and reads them, and the rows of COPY's text format: values with tabs
// between them, in which a backslash escapes.

namespace frun {

inline constexpr std::string_view kCopyNull = "\\N";

/// Matches the bytes that a value in a row must not hold as they are.
struct CopySpecial {
  template <class Vector>
  Vector operator()(Vector bytes) const {
    return (bytes == '\\') | (bytes == '\t') | (bytes == '\n') | (bytes == '\r') | (bytes == 0);
  }
};

/// Needs room for twice the text.
char* write_copy_escaped(char* out, std::string_view text);
void append_copy_escaped(std::string& out, std::string_view text);
/// Points into `value`, or into `scratch` if it had an escape.
std::string_view copy_unescaped(std::string_view value, std::string& scratch);
/// Replaces `values` with those of `row`, still escaped.
void split_copy_row(std::string_view row, std::vector<std::string_view>& values);

/// Appends `text` as an element of an array, or a field of a composite value.
void append_postgres_member(std::string& out, std::string_view text);

/// Which ARRAYs and ROWs within a value PostgreSQL holds as arrays and composites. All other
/// nested values are JSON.
struct PostgresShape {
  bool is_native = false;
  /// Of a native one, as DataType::fields.
  std::vector<PostgresShape> members;
};

/// Rewrites a DATE or a TIMESTAMP that has just been written, if its year is not from 1 to 9999.
/// Returns its end.
char* with_postgres_year(char* begin, char* end);

/// Keep one for each thread: it then stops allocating.
class PostgresTextWriter {
 public:
  /// The text of a value that is not NULL, valid until the next call.
  std::string_view text(const DataType& type, const PostgresShape& shape, Item item) {
    return text_at(0, type, shape, item);
  }

 private:
  std::string_view text_at(size_t depth, const DataType& type, const PostgresShape& shape,
                           Item item);
  void append_list(size_t depth, const DataType& type, const PostgresShape& shape, Item list);

  /// One for each depth.
  std::deque<std::string> texts_;
  std::string bytes_;
};

/// Keep one for each thread: it then stops allocating.
class PostgresTextReader {
 public:
  /// The value, valid until the next call; or nothing, if `text` is no value of `type`.
  std::optional<Item> read(const DataType& type, std::string_view text);

 private:
  bool add(size_t depth, const DataType& type, std::string_view text);
  bool add_scalar(const DataType& type, std::string_view text);
  /// These take what they read from the front of `text`.
  bool add_array(size_t depth, const DataType& type, std::string_view& text);
  bool add_composite(size_t depth, const DataType& type, std::string_view& text);
  bool add_member(size_t depth, const Field& field, std::string_view null, char close,
                  std::string_view& text);

  ItemWriter out_;
  std::optional<JsonReader> json_;
  /// One for each depth.
  std::deque<std::string> members_;
  std::string scalar_;
};

}  // namespace frun
