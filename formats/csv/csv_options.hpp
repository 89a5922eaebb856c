#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/connector/mapping.hpp"
#include "formats/csv/csv_scanner.hpp"

namespace frun {

struct CsvInputOptions : CsvDialect, MappingOptions {
  enum class Trim : uint8_t { None, Headers, Fields, All };

  std::optional<char> given_delimiter;
  std::optional<bool> headers;
  std::optional<bool> flexible;
  std::optional<Trim> given_trim;
  std::optional<std::vector<std::string>> null_values;
  std::optional<bool> skip_empty_rows;
  size_t skip_rows = 0;
  bool weights = false;

  /// Whether a value stands for NULL, where quotes could make a string of it.
  bool spells_null(std::string_view text, bool quoted = false) const {
    if (!null_values) return !quoted && spells_csv_null(text);
    return (text.empty() && !quoted) || std::ranges::find(*null_values, text) != null_values->end();
  }
  /// Whether `c` could be the delimiter, if none is given.
  bool is_free(char c) const { return c != quote && c != escape && c != comment; }
};

/// The delimiters that a header may reveal, the likeliest first.
inline constexpr std::string_view kCommonCsvDelimiters = ",;\t|";

}  // namespace frun
