#pragma once

#include <deque>

#include "core/connector/source.hpp"
#include "transports/postgres/postgres_catalog.hpp"

// What the PostgreSQL inputs give their Feed. Each message is a record: a letter, and then a tab
// and a value in COPY's text format for each column of our table. So a record needs nothing else
// to be decoded, whatever has become of the table that it came from.

namespace frun {

enum class RecordLetter : char { Insert = 'I', Delete = 'D', Update = 'U' };

/// In place of a value that a record does not give.
inline constexpr std::string_view kAbsentValue = "\\U";

std::unique_ptr<InputFormat> postgres_record_format(bool can_delete);

/// Where `fields` have the table's columns. Throws RunError if they lack one that it needs, and
/// warns of others. `origin` names what has the fields.
FieldPlaces place_postgres_fields(const DecodeTarget& target, std::span<const PostgresField> fields,
                                  std::string_view origin, const Warn& warn);

/// Throws RunError for a composite type that would be misread.
void check_postgres_types(PostgresConnection& connection, const DecodeTarget& target,
                          std::span<const PostgresField> fields, const FieldPlaces& places);

/// Records that are kept from the Feed until it is known that all of them are to be given.
class HeldRecords {
 public:
  /// The text to which the record's tabs and values are to be appended.
  std::string& begin_record(RecordLetter letter);
  /// An insert of a row that COPY has written with `fields` values.
  void add_row(std::string_view row, size_t fields, const FieldPlaces& places);

  bool empty() const { return blocks_.empty() || blocks_.front().empty(); }
  /// About so many.
  size_t bytes() const { return blocks_.empty() ? 0 : (blocks_.size() - 1) * kBlockBytes; }

  /// Gives them all within a transaction of `feed`, which the caller ends. Offsets start at
  /// `offset`, and grow by `stride`.
  void give(Feed& feed, int64_t offset, int64_t stride);

 private:
  static constexpr size_t kBlockBytes = size_t{1} << 20;

  /// Each record starts with a line break. Blocks are freed as they are given.
  std::deque<std::string> blocks_;
  std::vector<std::string_view> values_;
};

}  // namespace frun
