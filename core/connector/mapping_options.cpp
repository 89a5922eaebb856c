#include <fmt/core.h>

#include <stdexcept>

#include "core/connector/mapping.hpp"
#include "core/connector/transcoder.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

constexpr int64_t kMaxFieldIndex = 1'000'000;

[[noreturn]] void refuse_json_path(std::string_view rest) {
  throw std::invalid_argument(fmt::format(
      "it goes wrong at \"{}\"; a path names one value, with the steps .name, ['name'] and [0]",
      excerpt(rest)));
}

PathStep read_bracket_step(TextScanner& scanner) {
  const std::string_view start = scanner.rest();
  PathStep step;
  scanner.skip_space();
  if (scanner.accept('\'') || scanner.accept('"')) {
    const char quote = scanner.rest().data()[-1];
    const auto is_plain = [quote](char c) { return c != quote && c != '\\'; };
    for (step.name = scanner.take_while(is_plain); scanner.accept('\\');) {
      const std::string_view escaped =
          scanner.take_while([&](char c) { return !is_plain(c) || c == '"' || c == '\''; }, 1);
      if (escaped.empty()) refuse_json_path(start);
      step.name += escaped;
      step.name += scanner.take_while(is_plain);
    }
    if (!scanner.accept(quote)) refuse_json_path(start);
  } else {
    step.element = scanner.number(9);
    if (!step.element) refuse_json_path(start);
  }
  scanner.skip_space();
  if (!scanner.accept(']')) refuse_json_path(start);
  return step;
}

/// The `$.` at the start may be left out.
std::vector<PathStep> parse_json_path(std::string_view path) {
  std::vector<PathStep> steps;
  TextScanner scanner(path);
  bool is_bare = !scanner.accept('$');
  if (path.empty()) refuse_json_path(path);
  while (!scanner.at_end()) {
    const std::string_view start = scanner.rest();
    const bool has_point = scanner.accept('.') || std::exchange(is_bare, false);
    if (scanner.accept('[')) {
      steps.push_back(read_bracket_step(scanner));
      continue;
    }
    const std::string_view name = scanner.take_while([](char c) { return c != '.' && c != '['; });
    if (!has_point || name.empty() || name == "*" || name.ends_with("()")) refuse_json_path(start);
    steps.push_back({std::string(name)});
  }
  if (steps.size() > kMaxValueNesting) refuse_json_path(path);
  return steps;
}

/// Calls `read` with the node's text, and points its complaint at the node.
template <class Read>
auto read_spelling(const ConfigNode& node, std::string_view what, Read read) {
  try {
    return read(node.as_string());
  } catch (const std::invalid_argument& error) {
    throw DiagnosticError(node.span, fmt::format("{} is no {}", node.describe(), what),
                          error.what());
  }
}

const ConnectorSpec<ColumnRule>& column_rule_spec() {
  static const ConnectorSpec<ColumnRule> spec =
      ConnectorSpec<ColumnRule>("columns", "Where one column comes from.")
          .required("target", &ColumnRule::target, "The table's column.")
          .optional("source", &ColumnRule::source, "The name of the record's field.")
          .optional("path", &ColumnRule::path, "A JSONPath or, for `xml`, an XPath.")
          .optional("index", &ColumnRule::index, "The field's position in the record, from 0.",
                    between(0, kMaxFieldIndex))
          .custom("date_format", "string", "As the format's, for this column. `ISO` undoes that.",
                  [](ColumnRule& rule, const ConfigNode& node) {
                    read_date_format_option(rule.times, node);
                  })
          .custom("timezone", "string", "As the format's, for this column.",
                  [](ColumnRule& rule, const ConfigNode& node) {
                    read_timezone_option(rule.times, node);
                  })
          .validate([](const ColumnRule& rule, const OptionCheck& check) {
            if ((rule.source && rule.path) || (rule.index && (rule.source || rule.path))) {
              check.fail(rule.index ? "index" : "path",
                         "a column has only one of `source`, `path` and `index`");
            }
          });
  return spec;
}

void read_rule_path(ColumnRule& rule, PathSyntax syntax, const ConfigNode& path) {
  rule.path_span = path.span;
  if (syntax == PathSyntax::None) {
    throw DiagnosticError(path.span, "this format's records have no paths",
                          "use `source` or `index`");
  }
  if (syntax == PathSyntax::JsonPath) rule.steps = read_spelling(path, "JSONPath", parse_json_path);
}

}  // namespace

const OptionSet& column_rule_options() { return column_rule_spec().options(); }

void read_column_rules(MappingOptions& options, PathSyntax syntax, const ConfigNode& list,
                       const OptionContext& context) {
  for (const ConfigNode& entry : list.as_list()) {
    ColumnRule rule;
    if (!column_rule_spec().read(rule, entry, "an entry of `columns`", entry.span, context))
      continue;
    if (rule.path) {
      context.attempt([&] { read_rule_path(rule, syntax, entry.find("path")->value); });
    }
    options.columns.push_back(std::move(rule));
  }
}

void read_date_format_option(TimeReading& times, const ConfigNode& node) {
  times.format = read_spelling(node, "date format", make_date_format);
}

void read_timezone_option(TimeReading& times, const ConfigNode& node) {
  times.zone = read_spelling(node, "time zone", make_input_zone);
}

void read_encoding_option(MappingOptions& options, const ConfigNode& node) {
  options.encoding = node.as_string();
  if (std::string fault = check_encoding(options.encoding); !fault.empty()) {
    throw DiagnosticError(node.span, std::move(fault));
  }
}

}  // namespace frun
