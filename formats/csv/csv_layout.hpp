#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/csv/csv_options.hpp"

namespace frun {

/// A table, and how CSV is read into it.
struct CsvReading {
  CsvReading(const DecodeTarget& table, CsvInputOptions given)
      : options(std::move(given)),
        mapping(options, table.schema),
        target(mapping.applied_to(table)) {}

  CsvInputOptions options;
  Mapping mapping;
  DecodeTarget target;
};

/// What the fields of the records of a stream, or of a message, mean.
struct CsvLayout {
  /// A field that feeds one more column.
  struct Copy {
    size_t field;
    size_t column;
  };

  CsvDialect dialect;
  /// For each field but the weight: its column, if it has one.
  std::vector<std::optional<size_t>> columns;
  std::vector<Copy> copies;
  /// The header as written, or empty.
  std::string header;
  /// How many columns the header names.
  size_t named_columns = 0;
  /// Columns are picked by `index`, so more fields may follow.
  bool is_open_ended = false;
};

/// How many rows may stand above a header.
inline constexpr size_t kMaxCsvTitleRows = 10;

/// The layout under `header`, which is empty if there is none. Throws RunError for a header that
/// cannot be used.
CsvLayout make_csv_layout(const CsvReading& reading, char delimiter, std::string_view header);

struct CsvStart {
  CsvLayout layout;
  /// The bytes of the title and the header.
  size_t size = 0;
};

/// Finds the header, if any, of the text that follows `skip_rows`. Nothing if more bytes are needed
/// or, `at_end`, if there is no record. Throws as `make_csv_layout`.
///
/// A header is the first row, or follows rows that cannot be data. It names columns, or else is the
/// first row if one is expected.
std::optional<CsvStart> find_csv_start(const CsvReading& reading, std::string_view text,
                                       bool at_end, bool expects_header);

/// Throws RunError if `record`, which is not the first, names every column. The rows before it are
/// then a title, and those after it may be in another order than the table's.
void refuse_late_csv_header(const CsvReading& reading, std::string_view record);

/// For the first row of a stream without a header. Throws RunError if it may be one after all.
void refuse_doubtful_csv_header(const CsvReading& reading, std::string_view record);

/// A warning if the header lacks a column that is read, and has a title much like its name.
std::string describe_csv_misfit(const CsvReading& reading, const CsvLayout& layout);

}  // namespace frun
