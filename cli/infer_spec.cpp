#include "cli/infer_spec.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/sql/terminals.hpp"
#include "core/sql/tokenizer.hpp"

namespace frun {
namespace {

bool is_name_character(char c) {
  return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '_';
}

bool needs_no_quotes(const std::string& name) {
  // These start a constraint where a column could stand.
  static const std::set<std::string> clauses{"check", "foreign", "primary", "unique", "constraint"};
  return !name.empty() && absl::ascii_islower(name[0]) &&
         std::ranges::all_of(name, is_name_character) && !clauses.contains(name) &&
         !is_reserved(terminal_of(tokenize(name).front()));
}

std::string sql_name(const std::string& name) {
  return needs_no_quotes(name) ? name : '"' + absl::StrReplaceAll(name, {{"\"", "\"\""}}) + '"';
}

std::string sql_type(const DataType& type) {
  if (type.id == TypeId::Array) return sql_type(type.element()) + " ARRAY";
  if (type.id == TypeId::Map) {
    return fmt::format("MAP<{}, {}>", sql_type(type.key()), sql_type(type.value()));
  }
  if (type.id != TypeId::Row) return type.to_string();
  std::vector<std::string> fields;
  for (const Field& field : type.fields()) {
    if (!is_printable_name(field.name)) return kVariantType.to_string();
    fields.push_back(fmt::format("{} {}{}", sql_name(field.name), sql_type(field.type),
                                 field.nullable ? " NULL" : " NOT NULL"));
  }
  return fmt::format("ROW({})", absl::StrJoin(fields, ", "));
}

/// With no control character, line separator or reference left.
std::string escaped_for_yaml(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    const bool is_c1 =
        byte == 0xc2 && i + 1 < text.size() && static_cast<uint8_t>(text[i + 1]) < 0xa0;
    if (byte == '\t') {
      escaped += "\\t";
    } else if (byte < ' ' || byte == 0x7f || is_c1) {
      escaped += fmt::format("\\u{:04x}", is_c1 ? static_cast<uint8_t>(text[++i]) : byte);
    } else {
      escaped += text[i];
    }
  }
  return absl::StrReplaceAll(
      escaped,
      {{"\u2028", "\\u2028"}, {"\u2029", "\\u2029"}, {"\ufeff", "\\ufeff"}, {"${", "$${"}});
}

std::string yaml_string(const std::string& text) {
  return '"' + escaped_for_yaml(absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}})) + '"';
}

std::string yaml_value(const SpecComponent::Option& option) {
  const std::string& value = option.value;
  if (option.is_secret) return fmt::format("\"${{{}}}\"", parameter_for(option));
  if (option.is_list()) return absl::StrReplaceAll(value, {{"\n", " "}, {"${", "$${"}});
  const bool is_plain =
      !value.empty() && value != "null" && std::ranges::all_of(value, is_name_character);
  return is_plain ? value : yaml_string(value);
}

std::string component_yaml(std::string_view role, const SpecComponent& component,
                           const std::string& columns) {
  std::string config;
  for (const SpecComponent::Option& option : component.options) {
    config += fmt::format("        {}: {}\n", option.key, yaml_value(option));
  }
  if (!columns.empty()) config += "        columns:\n" + columns;
  return fmt::format("    {}:\n      name: {}\n{}{}", role, component.name,
                     config.empty() ? "" : "      config:\n", config);
}

/// A column keeps its field's name if SQL can hold that.
std::vector<std::string> name_inferred_columns(const InferredTable& table) {
  std::set<std::string> in_input;
  for (const InferredColumn& column : table.columns) {
    in_input.insert(absl::AsciiStrToLower(column.field.name));
  }
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (const InferredColumn& column : table.columns) {
    std::string name = column.field.name;
    if (!is_printable_name(name) || taken.contains(name)) {
      name = fmt::format("column{}", names.size() + 1);
      while (in_input.contains(name)) name += '_';
    }
    taken.insert(name);
    names.push_back(std::move(name));
  }
  return names;
}

/// Empty if the column needs none.
std::string column_rule_yaml(const std::string& name, const InferredColumn& column) {
  std::string keys;
  if (column.index) {
    keys = fmt::format(", index: {}", *column.index);
  } else if (!column.path.empty()) {
    keys = ", path: " + yaml_string(column.path);
  } else if (name != column.field.name) {
    keys = ", source: " + yaml_string(column.field.name);
  }
  if (!column.date_format.empty()) keys += ", date_format: " + yaml_string(column.date_format);
  return keys.empty() ? keys
                      : fmt::format("          - {{target: {}{}}}\n", yaml_string(name), keys);
}

std::string parameters_yaml(const SpecComponent& transport, const SpecComponent& format) {
  std::string parameters;
  for (const SpecComponent* component : {&transport, &format}) {
    for (const SpecComponent::Option& option : component->options) {
      if (!option.is_secret) continue;
      parameters += fmt::format("  {}: {{secret: true, description: The {} of {}}}\n",
                                parameter_for(option), option.key, component->name);
    }
  }
  return parameters.empty() ? parameters : "parameters:\n" + parameters;
}

}  // namespace

std::string plain_sql_name(std::string_view text) {
  constexpr size_t kMaxSize = 48;
  std::string name = absl::AsciiStrToLower(std::string(text.substr(0, kMaxSize)));
  std::ranges::replace_if(
      name, [](char c) { return !is_name_character(c); }, '_');
  return needs_no_quotes(name) ? name : "input_" + name;
}

bool names_credential(std::string_view key) {
  const std::string lower = absl::AsciiStrToLower(std::string(key));
  return std::ranges::any_of(std::array{"pass", "pwd", "secret", "token", "key", "sig", "auth",
                                        "cred", "session", "code", "jaas", "user"},
                             [&](const char* word) { return absl::StrContains(lower, word); });
}

bool has_credentials(std::string_view url) {
  constexpr size_t kMaxPlainValue = 12;
  const size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return false;
  const size_t query = std::min(url.find_first_of("?#"), url.size());
  if (url.find('@') < url.size()) return true;
  for (const std::string& pair : std::vector<std::string>(absl::StrSplit(
           std::string(url.substr(query)), absl::ByAnyChar("?&#"), absl::SkipEmpty()))) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos || names_credential(pair.substr(0, equals)) ||
        pair.size() - equals > kMaxPlainValue) {
      return true;
    }
  }
  return false;
}

std::string parameter_for(const SpecComponent::Option& option) {
  return option.key == "path" ? "SOURCE_URL" : absl::AsciiStrToUpper(plain_sql_name(option.key));
}

std::string inferred_spec(const std::string& name, const InferredTable& table,
                          const SpecComponent& transport, const SpecComponent& format) {
  std::string notes;
  for (const std::string& note : table.notes)
    notes += fmt::format("# {}\n", escaped_for_yaml(note));
  const std::vector<std::string> names = name_inferred_columns(table);
  std::vector<std::string> declarations;
  std::string rules;
  for (size_t i = 0; i < names.size(); ++i) {
    const Field& field = table.columns[i].field;
    declarations.push_back(fmt::format("    {} {}{}", sql_name(names[i]), sql_type(field.type),
                                       field.nullable ? "" : " NOT NULL"));
    rules += column_rule_yaml(names[i], table.columns[i]);
  }
  return fmt::format(R"({notes}name: {name}
{parameters}sql: |
  CREATE TABLE {name} (
{declarations}
  );
  CREATE VIEW {name}_rows AS SELECT * FROM {name};
connectors:
  - table: {name}
{transport}{format}  - view: {name}_rows
    transport: {{name: stdout_output}}
    format: {{name: json}}
)",
                     fmt::arg("notes", notes), fmt::arg("name", name),
                     fmt::arg("parameters", parameters_yaml(transport, format)),
                     fmt::arg("declarations", absl::StrJoin(declarations, ",\n")),
                     fmt::arg("transport", component_yaml("transport", transport, {})),
                     fmt::arg("format", component_yaml("format", format, rules)));
}

}  // namespace frun
