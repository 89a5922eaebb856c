#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/data/types.hpp"

// What `feldera-run infer` asks of an input format, through InputFormat::infer.

namespace frun {

/// The start of an input, already decompressed and in UTF-8 where it is text.
struct Sample {
  /// The messages; or one piece, for a byte stream. kChunkPadding readable bytes follow each.
  std::vector<std::string_view> pieces;
  bool is_messages = false;
  /// The stream goes on, so the piece may end within a record.
  bool is_cut_off = false;
  /// Look at no more records than this.
  size_t max_records = 0;
};

/// Deeper values are VARIANTs.
inline constexpr int kMaxInferredNesting = 16;

/// Text that two date formats read, in different ways.
struct AmbiguousDate {
  TypeId type;
  std::string example;
  std::string day_first;
  std::string month_first;
};

struct InferredColumn {
  /// Its name is the source's, whatever that holds. The caller makes it a SQL name, and writes the
  /// `source` that this may need. Fields of a ROW keep their names.
  Field field;
  /// If the column's name alone would not find it: a JSONPath or an XPath, or a position.
  std::string path;
  std::optional<size_t> index;
  std::string date_format;
  /// Then the column is text.
  std::optional<AmbiguousDate> ambiguous_date;
};

struct InferredTable {
  std::vector<InferredColumn> columns;
  /// Options of the format that reading needs, beside those that it was given.
  std::vector<std::pair<std::string, std::string>> options;
  /// Sentences for the user, such as on a choice that the sample left open.
  std::vector<std::string> notes;
  /// How many records were looked at; 0 if the types come from a schema.
  size_t records = 0;
};

/// Whether a field's name can stand in a spec's SQL as it is: not empty, short, and without control
/// characters or the start of a reference.
bool is_printable_name(std::string_view name);

/// Gathers what the values at one place in the records look like, for a format without a schema.
/// The record itself is an object: call `add_object` for each, and `member` for its fields.
class TypeEvidence {
 public:
  TypeEvidence();
  TypeEvidence(TypeEvidence&&) noexcept;
  TypeEvidence& operator=(TypeEvidence&&) noexcept;
  ~TypeEvidence();

  void add_null();
  /// Text that may spell any scalar, as in CSV and XML.
  void add_text(std::string_view text);
  /// A JSON string: it may spell a date, a time or a UUID, but is no number.
  void add_string(std::string_view text);
  /// A JSON number, `true` or `false`.
  void add_literal(std::string_view text);
  /// Counts an object. A member that is not then added to is absent, and so nullable.
  void add_object();
  TypeEvidence& member(std::string_view name);
  /// Counts an array, and gives the evidence of all elements.
  TypeEvidence& add_array();

  /// Of the records: a column for each member, in the order of first appearance, with notes.
  InferredTable table() const;

 private:
  struct Seen;
  std::unique_ptr<Seen> seen_;
};

}  // namespace frun
