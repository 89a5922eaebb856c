#include "cli/spec_schema.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/export/documents.hpp"
#include "core/connector/mapping.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/text.hpp"
#include "core/spec/sections.hpp"

// Schemas are put together as JSON text. A spec's scalars have no type of their own, so a number
// passes for a string, and a string with a `${...}` reference for anything.

namespace frun {
namespace {

/// For some keys of a map: a schema, in place of that of their declared type.
using KeySchemas = std::map<std::string, std::string>;

constexpr const char* kScalarSchema = R"({"type":["string","number","boolean"]})";
constexpr const char* kReferenceSchema = R"({"type":"string","pattern":"\\$\\{"})";

std::string json_list(const std::vector<std::string>& items) {
  return '[' + absl::StrJoin(items, ",") + ']';
}
std::string any_of(const std::vector<std::string>& schemas) {
  return R"({"anyOf":)" + json_list(schemas) + '}';
}
std::string list_of(const std::string& schema) {
  return R"({"type":"array","items":)" + schema + '}';
}
std::string map_of(const std::string& schema) {
  return R"({"type":"object","additionalProperties":)" + schema + '}';
}
std::string defined_as(const std::string& name) {
  return fmt::format(R"({{"$ref":"#/definitions/{}"}})", name);
}
std::string needs_key(const std::string& key) {
  return fmt::format(R"({{"required":[{}]}})", json_quoted(key));
}

std::string one_of_words(std::vector<std::string> words) {
  for (std::string& word : words) word = json_quoted(word);
  return any_of({R"({"enum":)" + json_list(words) + '}', kReferenceSchema});
}

/// `bounds` is empty, or such as ", 1 to 9" or ", at least 1".
std::string integer_schema(const std::string& bounds) {
  std::string limits;
  const std::vector<std::string> words = absl::StrSplit(bounds, ' ');
  for (const std::string& word : words) {
    if (!parse_integer(word)) continue;
    limits += fmt::format(R"(,"{}":{})", limits.empty() ? "minimum" : "maximum", word);
  }
  return any_of({R"({"type":"integer")" + limits + '}',
                 R"({"type":"string","pattern":"^-?[0-9]+$"})", kReferenceSchema});
}

/// `type` is such as "`a`, `b`". A choice in braces stands for a map.
std::string choice_schema(const std::string& type) {
  const std::vector<std::string> parts = absl::StrSplit(type, '`');
  std::vector<std::string> words;
  for (size_t i = 1; i < parts.size(); i += 2) words.push_back(parts[i]);
  const size_t maps = std::erase_if(words, [](const std::string& word) { return word[0] == '{'; });
  const std::string schema = one_of_words(std::move(words));
  return maps == 0 ? schema : any_of({schema, map_of("{}")});
}

/// `type` is as the reference shows it.
std::string type_schema(const std::string& type) {
  constexpr std::string_view kInteger = "integer";
  if (type == "boolean") {
    return any_of({R"({"type":"boolean"})", one_of_words({"true", "false"})});
  }
  if (type.starts_with("integer or ")) return kScalarSchema;
  if (type.starts_with(kInteger)) return integer_schema(type.substr(kInteger.size()));
  if (type.starts_with('`')) return choice_schema(type);
  if (type == "list of strings" || type == "list of paths") {
    return any_of({list_of(kScalarSchema), kScalarSchema});
  }
  if (type.starts_with("list")) return list_of(type == "list of maps" ? map_of("{}") : "{}");
  if (type.starts_with("map")) return map_of(type == "map of strings" ? kScalarSchema : "{}");
  return kScalarSchema;
}

/// Null counts as not given.
std::string option_schema(const OptionSet::Option& option, const std::string& value) {
  std::string description = option.description;
  if (!option.default_text.empty()) description += " Default: `" + option.default_text + "`.";
  return fmt::format(R"({{"description":{},"anyOf":[{}{}]}})", json_quoted(description), value,
                     option.required ? "" : R"(,{"type":"null"})");
}

/// `rules` are further schemas that the map must satisfy.
std::string map_schema(const OptionSet& set, const KeySchemas& given = {},
                       std::vector<std::string> rules = {}) {
  std::map<std::string, std::string> keys;
  for (const OptionSet::Option& option : set.options) {
    const auto found = given.find(option.name);
    const std::string value = found != given.end() ? found->second : type_schema(option.type);
    std::vector<std::string> spellings{needs_key(option.name)};
    keys.emplace(option.name, option_schema(option, value));
    for (const std::string& alias : option.aliases) {
      keys.emplace(alias, keys.at(option.name));
      spellings.push_back(needs_key(alias));
    }
    if (option.required) rules.push_back(any_of(spellings));
  }
  for (const OptionSet::Refused& refused : set.refused) keys.emplace(refused.name, "false");
  if (set.other_key_names) {
    for (const std::string& name : set.other_key_names()) keys.emplace(name, "{}");
  }
  std::vector<std::string> properties;
  for (const auto& [key, schema] : keys) properties.push_back(json_quoted(key) + ':' + schema);
  return fmt::format(
      R"({{"description":{},"type":"object","properties":{{{}}},"additionalProperties":{}{}}})",
      json_quoted(set.summary), absl::StrJoin(properties, ","), bool(set.read_other_key),
      rules.empty() ? "" : R"(,"allOf":)" + json_list(rules));
}

/// A transport or a format: a bare name, or a name with the `config` that goes with it.
template <class Product>
std::string component_schema(const Catalog<Product>& catalog) {
  std::vector<std::string> names;
  std::vector<std::string> rules;
  for (const auto& entry : catalog.entries()) {
    const OptionSet& set = entry.options;
    names.push_back(set.name);
    const std::string config = map_schema(set, {{"columns", list_of(defined_as("column"))}});
    const bool is_needed = std::ranges::any_of(set.options, &OptionSet::Option::required);
    rules.push_back(fmt::format(
        R"({{"if":{{"properties":{{"name":{{"const":{}}}}},"required":["name"]}},)"
        R"("then":{{"properties":{{"config":{}}}{}}}}})",
        json_quoted(set.name), is_needed ? config : any_of({config, R"({"type":"null"})"}),
        is_needed ? R"(,"required":["config"])" : ""));
  }
  const std::string name = one_of_words(std::move(names));
  return any_of({name, map_schema(component_section().options(), {{"name", name}}, rules)});
}

}  // namespace

std::string spec_schema(const ConnectorRegistry& registry) {
  const std::string input = map_schema(input_section().options(),
                                       {{"transport", component_schema(registry.inputs)},
                                        {"format", component_schema(registry.input_formats)}},
                                       {needs_key("table")});
  const std::string output = map_schema(output_section().options(),
                                        {{"transport", component_schema(registry.outputs)},
                                         {"format", component_schema(registry.output_formats)}},
                                        {needs_key("view")});
  const std::string parameter =
      any_of({map_schema(parameter_section().options()), kScalarSchema, R"({"type":"null"})"});
  const std::string steps =
      list_of(any_of({map_schema(step_section().options()), R"({"type":"null"})"}));
  const std::string top =
      map_schema(top_section().options(),
                 {{"parameters", map_of(parameter)},
                  {"connectors", list_of(any_of({input, output}))},
                  {"runtime", map_schema(runtime_section().options())},
                  {"deploy", map_schema(deploy_section().options())},
                  {"tests", list_of(map_schema(test_section().options(), {{"steps", steps}}))}},
                 {any_of({needs_key("sql"), needs_key("sql_file")})});
  return indented_json(fmt::format(
      R"({{"$schema":"http://json-schema.org/draft-07/schema#","title":"A spec of feldera-run",)"
      R"("definitions":{{"column":{}}},{})",
      map_schema(column_rule_options()), top.substr(1)));
}

}  // namespace frun
