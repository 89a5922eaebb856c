#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "core/connector/change_writer.hpp"
#include "core/connector/column_text.hpp"
#include "core/data/json_syntax.hpp"
#include "formats/json/json_flavor.hpp"

namespace frun {

/// Text between values, padded so that it is copied in whole vectors.
class JsonFragment {
 public:
  explicit JsonFragment(std::string text) : size_(text.size()), padded_(std::move(text)) {
    padded_.append(sizeof(ByteVector), ' ');
  }

  size_t room() const { return padded_.size(); }

  char* write(char* out) const {
    const char* text = padded_.data();
    const size_t size = size_;
    std::memcpy(out, text, sizeof(ByteVector));
    if (size > sizeof(ByteVector)) std::memcpy(out, text, size);
    return out + size;
  }

  /// As `write`, after making room.
  char* append(ChangeWriter& writer, char* at) const { return write(writer.reserve(at, room())); }

 private:
  size_t size_;
  std::string padded_;
};

/// Writes the members of rows, without the braces around them.
class JsonRowWriter {
 public:
  /// `quotes_decimals` is for columns, beside what the flavor says.
  JsonRowWriter(Schema schema, const JsonFlavor& flavor, bool quotes_decimals);

  /// The columns of one batch, ready for `write`.
  struct Rows {
    /// Owns those that the flavor has changed.
    Batch spelled;
    std::vector<ColumnText> columns;
  };
  Rows prepare(Batch batch) const;

  char* write(ChangeWriter& writer, char* at, Rows& rows, size_t row) const {
    ColumnText* column = rows.columns.data();
    for (const Member& member : members_) {
      at = member.key.write(writer.reserve(at, member.key.room() + kValueRoom));
      at = write_value(writer, at, member.style, *column++, row);
    }
    return at;
  }

 private:
  /// Enough for anything that is not stored as a string.
  static constexpr size_t kValueRoom = kMaxScalarTextSize + 2;

  enum class Style : uint8_t { Bare, Text, Quoted, Float, Bytes, Nested };
  struct Member {
    JsonFragment key;
    Style style;
    /// The column's own type, if the flavor has a stand-in for it.
    std::optional<DataType> respelled;
  };

  static Style style_of(const DataType& type, bool quote_decimals);

  static char* write_value(ChangeWriter& writer, char* at, Style style, ColumnText& column,
                           size_t row) {
    if (column.is_null(row)) return std::copy_n("null", 4, at);
    if (style == Style::Text) return write_string(writer, at, column.value<StringRef>(row));
    if (style == Style::Bytes) return write_bytes(writer, at, column.value<StringRef>(row).view());
    // JSON has no number for NaN and the infinities.
    if (style == Style::Bare ||
        (style == Style::Float && std::isfinite(column.value<double>(row)))) {
      return column.write_scalar(at, row);
    }
    if (style == Style::Nested) {
      const std::string_view json = column.json(row);
      return std::copy(json.begin(), json.end(), writer.reserve(at, json.size()));
    }
    *at++ = '"';
    at = column.write_scalar(at, row);
    *at++ = '"';
    return at;
  }

  static char* write_string(ChangeWriter& writer, char* at, const StringRef& text) {
    at = writer.reserve(at, text.size() + kValueRoom);
    *at++ = '"';
    if (copy_if_plain(at, text, kNeedsJsonEscape)) {
      at += text.size();
    } else {
      at = write_json_escaped(at, text.view(),
                              [&](char* out, size_t size) { return writer.reserve(out, size); });
    }
    *at++ = '"';
    return at;
  }

  static char* write_bytes(ChangeWriter& writer, char* at, std::string_view bytes) {
    return write_json_bytes(writer.reserve(at, 4 * bytes.size() + kValueRoom), bytes);
  }

  JsonFlavor flavor_;
  /// With the stand-ins.
  Schema schema_;
  std::vector<Member> members_;
};

}  // namespace frun
