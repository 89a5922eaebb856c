#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/data/types.hpp"
#include "formats/csv/csv_scanner.hpp"

namespace frun {

struct CsvInputOptions : CsvDialect {
  enum class Trim : uint8_t { None, Headers, Fields, All };

  std::optional<char> given_delimiter;
  std::optional<bool> headers;
  std::optional<bool> flexible;
  std::optional<Trim> given_trim;
  bool weights = false;
};

/// What the fields of a stream's records mean.
struct CsvLayout {
  CsvInputOptions options;
  /// For each field but the weight: its column, if it has one.
  std::vector<std::optional<size_t>> columns;
  /// The header as written, or empty.
  std::string header;
  /// How many columns the header names.
  size_t named_columns = 0;
};

/// The delimiters that a header may reveal, the likeliest first.
inline constexpr std::string_view kCommonCsvDelimiters = ",;\t|";

/// The delimiter under which `line` is the best header, or that of `options`.
char choose_csv_delimiter(const CsvInputOptions& options, const Schema& schema,
                          std::string_view line);

/// The layout of a stream with this first record, which is empty if there is none yet. Throws
/// RunError for a header that cannot be used.
CsvLayout settle_csv_layout(const CsvInputOptions& options, const Schema& schema,
                            std::string_view record);

/// Throws RunError if `record`, which is not the first, names every column. The rows before it are
/// then a title, and those after it may be in another order than the table's.
void refuse_late_csv_header(const CsvInputOptions& options, const Schema& schema,
                            std::string_view record);

}  // namespace frun
