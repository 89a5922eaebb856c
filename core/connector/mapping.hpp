#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/input_format.hpp"
#include "core/connector/options.hpp"
#include "core/connector/time_reading.hpp"
#include "core/data/column_matcher.hpp"

// Which part of a record each column takes, and how its times are read, for every input format.

namespace frun {

/// One step of a JSONPath: `.name` or `['name']`, or `[element]`.
struct PathStep {
  std::string name;
  std::optional<size_t> element;
};

/// An entry of `columns`. It has at most one of `source`, `path` and `index`.
struct ColumnRule {
  std::string target;
  std::optional<std::string> source;
  /// As written: a JSONPath or an XPath.
  std::optional<std::string> path;
  /// The field's position in the record, from 0.
  std::optional<size_t> index;
  /// Each member that is null is that of all columns.
  TimeReading times;
  /// Of a JSONPath. Empty for `$`, the whole record.
  std::vector<PathStep> steps;
  /// Where `path` is written.
  Span path_span;

  bool matches_by_name() const { return !source && !path && !index; }
};

/// A base of each input format's options.
struct MappingOptions {
  std::vector<ColumnRule> columns;
  TimeReading times;
  /// A name that iconv knows, or empty for UTF-8.
  std::string encoding;
  /// A point or a comma.
  std::optional<char> decimal_separator;
  /// For a format whose events can tell that their source was truncated.
  bool ignores_truncate = false;
};

/// What a format's `path` is.
enum class PathSyntax : uint8_t { None, JsonPath, XPath };

/// The keys of an entry of `columns`, for the reference.
const OptionSet& column_rule_options();
void read_column_rules(MappingOptions& options, PathSyntax syntax, const ConfigNode& list,
                       const OptionContext& context);
void read_date_format_option(TimeReading& times, const ConfigNode& node);
void read_timezone_option(TimeReading& times, const ConfigNode& node);
void read_encoding_option(MappingOptions& options, const ConfigNode& node);

/// Declares `columns`, `date_format` and `timezone`. `Options` derives from MappingOptions.
template <class Options>
ConnectorSpec<Options>& declare_mapping(ConnectorSpec<Options>& spec, PathSyntax syntax) {
  return spec
      .custom("columns", "list of maps",
              "Where columns come from, as `{target, source | path | index, date_format, "
              "timezone}`. Columns that are not listed match by name.",
              [syntax](Options& options, const ConfigNode& node, const OptionContext& context) {
                read_column_rules(options, syntax, node, context);
              })
      .custom("date_format", "string",
              "How dates and times are spelled: a Java pattern, a strftime format, `POSIX` or "
              "`POSIXMILLIS`. Unset, ISO 8601.",
              [](MappingOptions& options, const ConfigNode& node) {
                read_date_format_option(options.times, node);
              })
      .custom("timezone", "string",
              "The IANA zone or the offset of timestamps that name none. Unset, UTC.",
              [](MappingOptions& options, const ConfigNode& node) {
                read_timezone_option(options.times, node);
              });
}

/// Declares `encoding` and `decimal_separator`, for a text format. Its InputFormat::text_encoding
/// must return the first.
template <class Options>
ConnectorSpec<Options>& declare_encoding(ConnectorSpec<Options>& spec) {
  return spec
      .custom("encoding", "string",
              "The input's character set, such as `windows-1252`. Unset, UTF-8.",
              read_encoding_option)
      .choice("decimal_separator", &MappingOptions::decimal_separator,
              "What comes before the fraction of a number in text. Once it is set, thousands may "
              "be grouped by the other sign, a space or an apostrophe.",
              {{".", '.'}, {",", ','}});
}

/// Declares `on_truncate`, for a format that reads Debezium's events.
template <class Options>
ConnectorSpec<Options>& declare_truncate(ConnectorSpec<Options>& spec) {
  return spec
      .choice("on_truncate", &MappingOptions::ignores_truncate,
              "Whether Debezium's truncate event stops the run, or leaves the table's rows.",
              {{"stop", false}, {"ignore", true}})
      .tuning();
}

/// A column whose value lies at the end of `rest`, starting from some value of a record.
struct Route {
  size_t column = 0;
  /// Empty if the column takes that value itself. Lives as long as the Mapping.
  std::span<const PathStep> rest;
};
using Routes = std::vector<Route>;

/// Those of `routes` that lead into the member `name` of their value, one step on.
Routes routes_into_member(const Routes& routes, std::string_view name);

/// MappingOptions, applied to a table. Its functions allocate, so a decoder calls them once for
/// each schema, header or shape of record. One field may feed several columns.
class Mapping {
 public:
  /// `check` has passed.
  Mapping(const MappingOptions& options, const Schema& schema);

  /// For InputFormat::check: why the options do not fit a table with these columns, or nothing.
  static std::string check(const MappingOptions& options, const Schema& schema);

  /// Every column takes the field of its own name, so ColumnMatcher gives the same answers.
  bool matches_by_name() const { return matches_by_name_; }
  /// Each column has one, with the `times` that apply to it.
  const ColumnRule& rule(size_t column) const { return rules_[column]; }
  /// For DecodeTarget::times.
  std::vector<TimeReading> times() const;
  /// `target`, with how its columns' values are spelled.
  DecodeTarget applied_to(DecodeTarget target) const;

  /// The columns that take the record's field `name`, which stands at `position`, or a part of it.
  Routes field(std::string_view name, size_t position) const;
  /// As `field`, for a title that people typed (see ColumnMatcher::find_title).
  Routes title(std::string_view title, size_t position) const;
  /// The columns whose path is `$`.
  const std::vector<size_t>& whole_record_columns() const { return whole_record_columns_; }

 private:
  /// Names, each with the columns that take its field.
  struct Names {
    Schema fields;
    std::vector<std::vector<size_t>> columns;
    std::optional<ColumnMatcher> matcher;

    void add(Field field, size_t column);
    void find(std::string_view name, bool is_title, Routes& routes) const;
  };

  Routes find(std::string_view name, size_t position, bool is_title) const;

  std::vector<ColumnRule> rules_;
  std::optional<char> decimal_separator_;
  bool ignores_truncate_;
  Names own_names_;
  Names sources_;
  /// Those with a JSONPath or an index.
  std::vector<size_t> placed_columns_;
  std::vector<size_t> whole_record_columns_;
  bool matches_by_name_ = true;
};

}  // namespace frun
