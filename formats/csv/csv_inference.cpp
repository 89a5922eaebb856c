#include "formats/csv/csv_inference.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <map>
#include <set>

#include "core/connector/local_number.hpp"
#include "core/connector/text_input.hpp"
#include "core/data/text_scanner.hpp"
#include "formats/csv/csv_layout.hpp"

namespace frun {
namespace {

struct SampledRow {
  std::string_view record;
  /// Nothing for NULL.
  std::vector<std::optional<std::string>> values;

  size_t filled() const {
    return std::ranges::count_if(values, [](const auto& value) { return value.has_value(); });
  }
};
using SampledRows = std::vector<SampledRow>;

std::optional<SampledRow> split_sampled_row(const CsvInputOptions& options,
                                            std::string_view record) {
  SampledRow row{record};
  std::string scratch;
  for (size_t at = 0; at <= record.size();) {
    const std::optional<CsvField> field = read_csv_field(options, record, at, scratch);
    if (!field) return std::nullopt;
    at = field->end + 1;
    const bool is_null = field->text.empty() || options.spells_null(field->text, field->quoted);
    row.values.emplace_back(is_null ? std::nullopt : std::optional<std::string>(field->text));
  }
  if (options.weights && row.values.size() > 1) row.values.pop_back();
  return row;
}

/// Up to `limit` rows, without those that are blank or broken.
SampledRows sample_csv_rows(const CsvInputOptions& options, const Sample& sample, size_t limit) {
  SampledRows rows;
  for (std::string_view text : sample.pieces) {
    text = without_byte_order_mark(text);
    size_t at = *skip_csv_lines(text, options.skip_rows, true);
    while (rows.size() < limit) {
      const auto record = next_csv_record(options, text, at, !sample.is_cut_off);
      if (!record) break;
      at = record->end() - text.begin();
      if (!is_well_formed_utf8(*record)) {
        throw RunError(fmt::format("row {}: {}", rows.size() + 1, kInvalidUtf8Reason));
      }
      std::optional<SampledRow> row = split_sampled_row(options, *record);
      if (row && !is_blank_csv_row(options, *record)) rows.push_back(std::move(*row));
    }
  }
  return rows;
}

/// The most common number of fields, and how many rows have it.
std::pair<size_t, size_t> usual_csv_width(const SampledRows& rows) {
  std::map<size_t, size_t> counts;
  for (const SampledRow& row : rows) ++counts[row.values.size()];
  std::pair<size_t, size_t> usual{1, 0};
  for (const auto& [width, count] : counts) {
    if (count >= usual.second) usual = {width, count};
  }
  return usual;
}

/// The one that splits the most rows alike. Of equals a comma comes last, since values hold it
/// most.
char sniff_csv_delimiter(CsvInputOptions options, const Sample& sample) {
  constexpr size_t kRows = 100;
  char best = ',';
  std::pair<size_t, size_t> best_score;
  for (const char delimiter : std::string_view("\t;|,")) {
    if (!options.is_free(delimiter)) continue;
    options.delimiter = delimiter;
    const SampledRows rows = sample_csv_rows(options, sample, kRows);
    const auto [width, count] = usual_csv_width(rows);
    // With one column, the delimiter is in a few values and not in the header.
    if (width == 1 || 3 * count < rows.size() || std::pair(count, width) <= best_score) continue;
    if (count == best_score.first && delimiter == ',' && width < 2 * best_score.second) continue;
    best = delimiter;
    best_score = {count, width};
  }
  return best;
}

bool is_typed_value(const std::optional<std::string>& value) {
  if (!value) return false;
  const std::string_view text = trim_ascii_space(*value);
  const bool has_digit = std::ranges::any_of(text, is_ascii_digit);
  return parse_boolean(text) ||
         (has_digit && (parse_double(text) || parse_timestamp(text) ||
                        !local_number_hint(text, {}).empty() || !guess_date_formats(text).empty()));
}

/// The first row is a header if it has no number or date, or has text above a column of those.
bool starts_with_csv_header(std::span<const SampledRow> rows) {
  if (std::ranges::none_of(rows[0].values, is_typed_value)) return true;
  for (size_t i = 0; i < rows[0].values.size() && rows.size() > 1; ++i) {
    const auto is_typed_or_null = [i](const SampledRow& row) {
      return i >= row.values.size() || !row.values[i] || is_typed_value(row.values[i]);
    };
    const auto is_typed = [&](const SampledRow& row) {
      return i < row.values.size() && is_typed_value(row.values[i]);
    };
    if (!is_typed_or_null(rows[0]) && std::ranges::all_of(rows.subspan(1), is_typed_or_null) &&
        std::ranges::any_of(rows, is_typed)) {
      return true;
    }
  }
  return false;
}

/// How many rows stand above the first that is as wide as the table.
size_t count_csv_title_rows(const SampledRows& rows, size_t width) {
  size_t count = 0;
  const auto is_title = [&](const SampledRow& row) {
    if (width > 1 && row.filled() == 1) return true;
    return row.values.size() < width && 2 * row.filled() <= width + 1;
  };
  while (count < rows.size() && count < kMaxCsvTitleRows && is_title(rows[count])) ++count;
  if (count == rows.size() || std::ranges::any_of(rows[count].values, is_typed_value)) return 0;
  return count;
}

size_t count_csv_lines(std::string_view text) {
  size_t lines = 0;
  for (size_t at = 0; at < text.size(); ++lines) at += *skip_csv_lines(text.substr(at), 1, true);
  return lines;
}

/// A separator that the sample's numbers need, and that can be told from them alone.
std::optional<char> sniff_decimal_separator(std::span<const SampledRow> rows) {
  std::set<char> needed;
  std::string plain;
  const auto reads = [&](std::string_view text, char separator) {
    return to_plain_number(text, separator, plain) && parse_double(plain);
  };
  bool has_local_number = false;
  for (const SampledRow& row : rows) {
    for (const std::optional<std::string>& value : row.values) {
      if (!value || reads(*value, '.') == reads(*value, ',')) continue;
      const char separator = reads(*value, '.') ? '.' : ',';
      // Groups alone may be an address or a version.
      if (value->find(separator) == std::string::npos) continue;
      needed.insert(separator);
      has_local_number |= !parse_double(*value);
    }
  }
  return has_local_number && needed.size() == 1 ? std::optional(*needed.begin()) : std::nullopt;
}

/// The table's fields: for each position a unique name, or none where there is nothing to read.
/// `by_index` is set if the header's titles could not find them all.
std::vector<std::string> name_csv_fields(const SampledRow* header, std::span<const SampledRow> rows,
                                         size_t width, bool& by_index) {
  std::vector<std::string> names(width);
  std::set<std::string> taken;
  for (size_t i = 0; i < width; ++i) {
    std::string title(header ? trim_ascii_space(header->values[i].value_or("")) : "");
    const auto has_value = [i](const SampledRow& row) {
      return i < row.values.size() && row.values[i];
    };
    if (title.empty() && header && std::ranges::none_of(rows, has_value)) continue;
    names[i] = title.empty() ? fmt::format("column{}", i + 1) : title;
    const std::string base = names[i];
    for (size_t n = i + 1; !taken.insert(absl::AsciiStrToLower(names[i])).second; ++n) {
      names[i] = fmt::format("{}_{}", base, n);
    }
    by_index |= header != nullptr && names[i] != title;
  }
  return names;
}

InferredTable type_csv_fields(const CsvInputOptions& options, const SampledRow* header,
                              std::span<const SampledRow> rows, size_t width) {
  bool by_index = false;
  const std::vector<std::string> names = name_csv_fields(header, rows, width, by_index);
  TypeEvidence evidence;
  std::vector<size_t> positions;
  for (size_t i = 0; i < width; ++i) {
    if (names[i].empty()) continue;
    evidence.member(names[i]);
    positions.push_back(i);
  }
  std::string plain;
  for (const SampledRow& row : rows) {
    evidence.add_object();
    for (const size_t i : positions) {
      if (i >= row.values.size() || !row.values[i] || trim_ascii_space(*row.values[i]).empty())
        continue;
      const bool is_local = options.decimal_separator &&
                            to_plain_number(*row.values[i], *options.decimal_separator, plain) &&
                            parse_double(plain) && !row.values[i]->starts_with('+');
      if (options.decimal_separator && !is_local && parse_double(*row.values[i])) {
        evidence.member(names[i]).add_string(*row.values[i]);
      } else {
        evidence.member(names[i]).add_text(is_local ? plain : *row.values[i]);
      }
    }
  }
  InferredTable table = evidence.table();
  for (size_t i = 0; by_index && i < table.columns.size(); ++i)
    table.columns[i].index = positions[i];
  return table;
}

}  // namespace

InferredTable infer_csv(const CsvInputOptions& given, const Sample& sample) {
  CsvInputOptions options = given;
  if (!options.given_delimiter) options.delimiter = sniff_csv_delimiter(options, sample);
  SampledRows rows = sample_csv_rows(options, sample, sample.max_records + kMaxCsvTitleRows + 1);
  if (rows.empty()) throw RunError("the input has no row");
  size_t width = usual_csv_width(rows).first;
  const size_t titles =
      options.headers == false || sample.is_messages ? 0 : count_csv_title_rows(rows, width);
  rows.erase(rows.begin(), rows.begin() + titles);

  std::optional<SampledRow> header;
  if (options.headers.value_or(starts_with_csv_header(rows))) {
    header = rows[0];
    width = header->values.size();
    std::erase_if(rows, [&](const SampledRow& row) { return row.record == header->record; });
  }
  rows.resize(std::min(rows.size(), sample.max_records));
  if (!options.decimal_separator) options.decimal_separator = sniff_decimal_separator(rows);

  InferredTable table = type_csv_fields(options, header ? &*header : nullptr, rows, width);
  table.options.emplace_back("delimiter", std::string(1, options.delimiter));
  table.options.emplace_back("headers", header ? "true" : "false");
  if (header && titles != 0) {
    const std::string_view above(sample.pieces[0].data(), header->record.data());
    table.options.emplace_back("skip_rows", std::to_string(count_csv_lines(above)));
  }
  if (options.decimal_separator) {
    table.options.emplace_back("decimal_separator", std::string(1, *options.decimal_separator));
  }
  const auto has_typed_value = [](const SampledRow& row) {
    return std::ranges::any_of(row.values, is_typed_value);
  };
  if (header && !given.headers && !rows.empty() && std::ranges::none_of(rows, has_typed_value)) {
    table.notes.emplace_back(
        "All rows are text, and the first is taken for a header. If it is data, infer with "
        "--option headers=false.");
  }
  return table;
}

}  // namespace frun
