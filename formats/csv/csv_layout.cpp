#include "formats/csv/csv_layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/connector/local_number.hpp"
#include "core/connector/source_value.hpp"
#include "core/data/text_scanner.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

CsvDialect dialect_with(const CsvInputOptions& options, char delimiter) {
  CsvDialect dialect = options;
  dialect.delimiter = delimiter;
  return dialect;
}

void assign_csv_field(CsvLayout& layout, size_t field, size_t column) {
  if (field >= layout.columns.size()) layout.columns.resize(field + 1);
  if (layout.columns[field]) return layout.copies.push_back({field, column});
  layout.columns[field] = column;
}

/// A record, read as a header.
struct CsvTitles {
  CsvLayout layout;
  /// For each column.
  std::vector<bool> named;
  /// How many columns are found by a name, not by an index.
  size_t nameable_columns = 0;
  bool has_number = false;
  /// A space follows every delimiter.
  bool is_spaced = true;
  /// The titles end at a quote that is not closed.
  bool is_cut_short = false;
  std::optional<size_t> repeated_column;
  /// The titles that name no column.
  std::vector<std::string> unmatched;

  CsvTitles(const CsvReading& reading, char delimiter, std::string_view record)
      : layout{dialect_with(reading.options, delimiter)}, named(reading.target.schema.size()) {
    for (size_t column = 0; column < named.size(); ++column) {
      nameable_columns += reading.mapping.rule(column).index ? 0 : 1;
    }
    std::string scratch;
    CsvDialect dialect = layout.dialect;
    dialect.trim = true;
    for (size_t at = 0; at <= record.size();) {
      const std::optional<CsvField> field = read_csv_field(dialect, record, at, scratch);
      if (!field) {
        is_cut_short = true;
        return;
      }
      is_spaced &= at == 0 || record.substr(at).starts_with(' ');
      at = field->end + 1;
      add(reading, field->text, reading.options.weights && at > record.size());
    }
  }

  void add(const CsvReading& reading, std::string_view title, bool may_be_weight) {
    const size_t field = layout.columns.size();
    const Routes routes = reading.mapping.title(title, field);
    const auto is_new = [&](const Route& route) { return !named[route.column]; };
    const auto is_by_name = [&](const Route& route) {
      return !reading.mapping.rule(route.column).index;
    };
    has_number |=
        std::ranges::none_of(routes, is_by_name) && !title.empty() && is_ascii_digit(title[0]);
    if (may_be_weight && field != 0 && std::ranges::none_of(routes, is_new)) return;
    layout.columns.emplace_back();
    if (routes.empty()) unmatched.emplace_back(title);
    for (const Route& route : routes) {
      if (!is_new(route)) {
        repeated_column = route.column;
        continue;
      }
      named[route.column] = true;
      layout.named_columns += is_by_name(route) ? 1 : 0;
      assign_csv_field(layout, field, route.column);
    }
  }

  bool names_all() const {
    return nameable_columns != 0 && layout.named_columns == nameable_columns;
  }

  /// A value may well equal one column's name, but hardly two's in a row without numbers.
  bool looks_like_header() const {
    if (is_cut_short) return false;
    if (names_all()) return true;
    if (has_number) return false;
    return layout.named_columns >= 2 || (layout.named_columns == 1 && layout.columns.size() == 1);
  }

  /// Whether it just has other words for some of the table's columns, in their order.
  bool retitles() const {
    if (layout.named_columns == 0) return true;
    for (size_t i = 0; i < layout.columns.size(); ++i) {
      if (layout.columns[i].value_or(i) != i) return false;
    }
    return layout.columns.size() == named.size();
  }
};

/// The delimiter under which `line` is the best header, or that of the options.
char choose_csv_delimiter(const CsvReading& reading, std::string_view line) {
  const CsvInputOptions& options = reading.options;
  if (options.given_delimiter || options.headers == false) return options.delimiter;
  char best = options.delimiter;
  size_t best_score = 0;
  for (const char delimiter : kCommonCsvDelimiters) {
    if (!options.is_free(delimiter)) continue;
    const CsvTitles titles(reading, delimiter, line);
    const size_t named = titles.layout.named_columns;
    // A quoted title may go on in the next line.
    const bool may_be_header = titles.is_cut_short ? named != 0 : titles.looks_like_header();
    if (!options.headers && !may_be_header) continue;
    const size_t fields = titles.layout.columns.size();
    const size_t score = 3 * named + (fields == titles.named.size() ? 2 : (fields > 1 ? 1 : 0));
    if (score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best;
}

/// Columns stand in the table's order, unless an `index` puts one elsewhere. Then only those with
/// an index are read.
CsvLayout positional_csv_layout(const CsvReading& reading, char delimiter) {
  CsvLayout layout{dialect_with(reading.options, delimiter)};
  const size_t columns = reading.target.schema.size();
  bool is_rearranged = false;
  size_t indexed = 0;
  for (size_t column = 0; column < columns; ++column) {
    const std::optional<size_t> index = reading.mapping.rule(column).index;
    is_rearranged |= index.value_or(column) != column;
    indexed += index ? 1 : 0;
  }
  for (size_t column = 0; column < columns; ++column) {
    const std::optional<size_t> index = reading.mapping.rule(column).index;
    if (index || !is_rearranged) assign_csv_field(layout, index.value_or(column), column);
  }
  layout.is_open_ended = is_rearranged || indexed == columns;
  return layout;
}

void check_csv_titles(const CsvReading& reading, const CsvTitles& titles, std::string_view header) {
  if (titles.is_cut_short) throw RunError("the CSV header has a quote that is not closed");
  if (titles.repeated_column) {
    throw RunError(
        fmt::format("the CSV header names column \"{}\" twice; rename one, or set `headers` to "
                    "false if it is no header",
                    reading.target.schema[*titles.repeated_column].name));
  }
  for (size_t column = 0; column < titles.named.size(); ++column) {
    const ColumnRule& rule = reading.mapping.rule(column);
    if (titles.named[column] || rule.matches_by_name()) continue;
    throw RunError(fmt::format(
        "the CSV header \"{}\" has no {} for column \"{}\"; check `columns`, `delimiter` and "
        "`skip_rows`",
        excerpt(header),
        rule.source ? fmt::format("title \"{}\"", excerpt(*rule.source))
                    : fmt::format("index {}", *rule.index),
        rule.target));
  }
}

bool fits_csv_column(const CsvReading& reading, size_t column, std::string_view text) {
  const DataType& type = reading.target.schema[column].type;
  std::string plain;
  if (reading.options.decimal_separator && type.is_numeric() &&
      to_plain_number(text, *reading.options.decimal_separator, plain)) {
    text = plain;
  }
  ItemWriter scratch;
  return add_converted(scratch, type, SourceValue::text(text), reading.target.times[column]);
}

/// Whether a row that is no header could not be data either: it is blank, a lone text or short, or
/// has a value that its column cannot take and lacks others.
bool may_be_csv_title(const CsvReading& reading, std::string_view record) {
  const CsvLayout layout = positional_csv_layout(reading, reading.options.delimiter);
  std::string scratch;
  size_t fields = 0;
  size_t values = 0;
  bool has_lone_text = false;
  bool has_misfit = false;
  for (size_t at = 0; at <= record.size(); ++fields) {
    const std::optional<CsvField> field = read_csv_field(layout.dialect, record, at, scratch);
    if (!field) return true;
    at = field->end + 1;
    const std::string_view text = trim_ascii_space(field->text);
    if (reading.options.spells_null(text)) continue;
    has_lone_text = values++ == 0 && !parse_double(text);
    if (fields >= layout.columns.size()) {
      if (!layout.is_open_ended && !reading.options.weights) return true;
    } else if (layout.columns[fields] && !fits_csv_column(reading, *layout.columns[fields], text)) {
      has_misfit = true;
    }
  }
  if (layout.columns.size() == 1) return has_misfit;
  if (has_misfit && values < layout.columns.size()) return true;
  return values == 0 || has_lone_text || (values > 1 && fields < layout.columns.size());
}

}  // namespace

CsvLayout make_csv_layout(const CsvReading& reading, char delimiter, std::string_view header) {
  if (header.empty()) return positional_csv_layout(reading, delimiter);
  CsvTitles titles(reading, delimiter, header);
  check_csv_titles(reading, titles, header);
  const size_t named_columns = titles.layout.named_columns;
  const bool is_spaced = titles.is_spaced && titles.layout.columns.size() > 1;
  const bool by_position =
      reading.options.headers && reading.mapping.matches_by_name() && titles.retitles();
  CsvLayout layout =
      by_position ? positional_csv_layout(reading, delimiter) : std::move(titles.layout);
  layout.header = header;
  layout.named_columns = named_columns;
  if (!reading.options.given_trim) layout.dialect.trim = is_spaced;
  return layout;
}

std::optional<CsvStart> find_csv_start(const CsvReading& reading, std::string_view text,
                                       bool at_end, bool expects_header) {
  const CsvInputOptions& options = reading.options;
  // What holds unless a header shows further down.
  std::optional<std::string_view> first;
  char first_delimiter = options.delimiter;
  const auto start_with = [&](char delimiter, std::string_view header) {
    return CsvStart{make_csv_layout(reading, delimiter, header),
                    header.empty() ? 0 : static_cast<size_t>(header.end() - text.begin())};
  };
  size_t at = 0;
  for (size_t row = 0; row <= kMaxCsvTitleRows; ++row) {
    std::optional<std::string_view> record = next_csv_record(options, text, at, at_end);
    const char delimiter = record ? choose_csv_delimiter(reading, *record) : options.delimiter;
    // Quotes may fall differently under it.
    if (delimiter != options.delimiter) {
      record = next_csv_record(dialect_with(options, delimiter), text, at, at_end);
    }
    if (!record && (!at_end || !first)) return std::nullopt;
    if (!record || options.headers == false) break;
    const CsvTitles titles(reading, delimiter, *record);
    const bool is_weak = titles.layout.named_columns == 1 && !titles.names_all();
    if (titles.looks_like_header() && !(first && is_weak)) return start_with(delimiter, *record);
    if (!first) {
      first = record;
      first_delimiter = delimiter;
    }
    if (!may_be_csv_title(reading, *record)) break;
    at = record->end() - text.begin();
  }
  return expects_header ? start_with(first_delimiter, *first) : start_with(options.delimiter, {});
}

void refuse_doubtful_csv_header(const CsvReading& reading, std::string_view record) {
  if (reading.options.headers) return;
  const CsvTitles titles(reading, reading.options.delimiter, record);
  if (titles.has_number || titles.is_cut_short || titles.layout.named_columns == 0 ||
      !titles.retitles()) {
    return;
  }
  throw RunError(fmt::format(
      "the first CSV row, \"{}\", names only one of the columns, so may be a header or data; set "
      "`headers` to true or false",
      excerpt(record)));
}

std::string describe_csv_misfit(const CsvReading& reading, const CsvLayout& layout) {
  if (layout.header.empty()) return {};
  const CsvTitles titles(reading, layout.dialect.delimiter, layout.header);
  if (titles.unmatched.empty() || layout.columns != titles.layout.columns) return {};
  for (const size_t column : reading.target.columns) {
    if (titles.named[column] || !is_null(reading.target.defaults[column])) continue;
    const std::string& name = reading.target.schema[column].name;
    const std::string guess = did_you_mean(name, titles.unmatched);
    if (guess.empty()) continue;
    return fmt::format("the CSV header has no title \"{}\", so that column is NULL; {}", name,
                       guess);
  }
  return {};
}

void refuse_late_csv_header(const CsvReading& reading, std::string_view record) {
  if (reading.options.headers == false) return;
  const CsvTitles titles(reading, choose_csv_delimiter(reading, record), record);
  if (titles.nameable_columns < 2 || !titles.names_all()) return;
  throw RunError(fmt::format(
      "the CSV header \"{}\" is not the first row, and the rows above it could be data; skip them "
      "with `skip_rows`, or set `headers` to false if it is no header",
      excerpt(record)));
}

}  // namespace frun
