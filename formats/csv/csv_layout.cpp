#include "formats/csv/csv_layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/connector/text_input.hpp"
#include "core/data/column_matcher.hpp"
#include "core/data/error.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

/// A first record, read as a header.
struct CsvTitles {
  std::vector<std::optional<size_t>> columns;
  size_t named_columns = 0;
  bool has_number = false;
  /// A space follows every delimiter.
  bool is_spaced = true;
  /// The titles end at a quote that is not closed.
  bool is_cut_short = false;
  std::optional<size_t> repeated_column;

  CsvTitles(const CsvInputOptions& options, const Schema& schema, std::string_view record) {
    const ColumnMatcher matcher(schema);
    std::vector<bool> named(schema.size());
    std::string scratch;
    CsvDialect dialect = options;
    dialect.trim = true;
    for (size_t at = 0; at <= record.size();) {
      const std::optional<CsvField> field = read_csv_field(dialect, record, at, scratch);
      if (!field) {
        is_cut_short = true;
        return;
      }
      is_spaced &= at == 0 || record.substr(at).starts_with(' ');
      at = field->end + 1;
      const std::optional<size_t> column = matcher.find_title(field->text);
      const bool is_new = column && !named[*column];
      has_number |= !column && !field->text.empty() && is_ascii_digit(field->text[0]);
      if (options.weights && at > record.size() && !is_new && !columns.empty()) return;
      columns.push_back(column);
      if (is_new) {
        named[*column] = true;
        ++named_columns;
      } else if (column) {
        repeated_column = column;
      }
    }
  }

  /// A value may well equal one column's name, but hardly two's in a row without numbers.
  bool looks_like_header(const Schema& schema) const {
    if (named_columns == schema.size()) return true;
    if (has_number) return false;
    return named_columns >= 2 || (named_columns == 1 && columns.size() == 1);
  }

  /// Whether it just has other words for some of the table's columns, in their order.
  bool retitles(const Schema& schema) const {
    if (named_columns == 0) return true;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].value_or(i) != i) return false;
    }
    return columns.size() == schema.size();
  }
};

}  // namespace

char choose_csv_delimiter(const CsvInputOptions& options, const Schema& schema,
                          std::string_view line) {
  if (options.given_delimiter || options.headers == false) return options.delimiter;
  CsvInputOptions trial = options;
  char best = options.delimiter;
  size_t best_score = 0;
  for (const char delimiter : kCommonCsvDelimiters) {
    if (delimiter == options.quote || delimiter == options.escape) continue;
    trial.delimiter = delimiter;
    const CsvTitles titles(trial, schema, line);
    // A quoted title may go on in the next line.
    const bool may_be_header =
        titles.is_cut_short ? titles.named_columns != 0 : titles.looks_like_header(schema);
    if (!options.headers && !may_be_header) continue;
    const size_t score =
        2 * titles.named_columns + (titles.columns.size() == schema.size() ? 1 : 0);
    if (score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best;
}

CsvLayout settle_csv_layout(const CsvInputOptions& options, const Schema& schema,
                            std::string_view record) {
  CsvLayout layout{options};
  for (size_t column = 0; column < schema.size(); ++column) layout.columns.emplace_back(column);
  if (record.empty() || options.headers == false) return layout;

  CsvTitles titles(options, schema, record);
  if (!options.headers && (titles.is_cut_short || !titles.looks_like_header(schema))) return layout;
  if (titles.is_cut_short) throw RunError("the CSV header has a quote that is not closed");
  if (titles.repeated_column) {
    throw RunError(
        fmt::format("the CSV header names column \"{}\" twice; rename one, or set `headers` to "
                    "false if it is no header",
                    schema[*titles.repeated_column].name));
  }
  layout.header = record;
  layout.named_columns = titles.named_columns;
  if (!options.given_trim) layout.options.trim = titles.is_spaced && titles.columns.size() > 1;
  if (!options.headers || !titles.retitles(schema)) layout.columns = std::move(titles.columns);
  return layout;
}

void refuse_late_csv_header(const CsvInputOptions& options, const Schema& schema,
                            std::string_view record) {
  if (options.headers == false || schema.size() < 2) return;
  CsvInputOptions trial = options;
  trial.delimiter = choose_csv_delimiter(options, schema, record);
  if (CsvTitles(trial, schema, record).named_columns != schema.size()) return;
  throw RunError(fmt::format(
      "the CSV header \"{}\" is not the first row; remove the rows above it, skip them with "
      "`comment`, or set `headers` to false if it is no header",
      excerpt(record)));
}

}  // namespace frun
