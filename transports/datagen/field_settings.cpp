#include "transports/datagen/field_settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/data/column_matcher.hpp"
#include "core/data/text.hpp"
#include "transports/datagen/phrase.hpp"

namespace frun {
namespace {

FieldSettings read_field_settings(const ConfigNode& node, const OptionContext& context) {
  FieldSettings settings{.span = node.span};
  field_settings_spec().read(settings, node, "a field", node.span, context);
  for (const ConfigEntry& entry : node.entries) {
    settings.key_spans.emplace_back(entry.key, entry.key_span);
  }
  return settings;
}

void read_strategy(FieldSettings& settings, const ConfigNode& node) {
  // In the order of Strategy.
  std::vector<std::string> names{"increment", "uniform", "zipf"};
  const auto found = std::ranges::find(names, node.as_string());
  settings.strategy = static_cast<Strategy>(found - names.begin());
  if (found != names.end()) return;
  settings.phrase = Phrase::find(node.text);
  if (settings.phrase != nullptr) return;
  for (std::string& name : Phrase::names()) names.push_back(std::move(name));
  node.fail("increment, uniform, zipf or a kind of text, such as name",
            did_you_mean(node.text, names));
}

void read_range(FieldSettings& settings, const ConfigNode& node) {
  if (node.items.size() != 2) {
    throw DiagnosticError(node.span, "a range is a list of two values",
                          "write [start, end], where the end is left out");
  }
  for (const ConfigNode& end : node.items) end.as_string();
  settings.range = node;
}

void read_values(FieldSettings& settings, const ConfigNode& node) {
  if (node.as_list().empty()) throw DiagnosticError(node.span, "\"values\" is empty");
  settings.values = node;
}

void read_exponent(FieldSettings& settings, const ConfigNode& node) {
  const std::optional<double> exponent = parse_double(node.text);
  if (!exponent || !(*exponent >= 0 && *exponent <= 100)) node.fail("a number from 0 to 100");
  settings.exponent = *exponent;
}

auto read_member_settings(std::shared_ptr<const FieldSettings> FieldSettings::*member) {
  return [member](FieldSettings& settings, const ConfigNode& node, const OptionContext& context) {
    settings.*member = std::make_shared<FieldSettings>(read_field_settings(node, context));
  };
}

}  // namespace

void FieldSettings::fail(std::string_view name, std::string message, std::string hint) const {
  const auto found = std::ranges::find(key_spans, name, &std::pair<std::string, Span>::first);
  throw DiagnosticError(found == key_spans.end() ? span : found->second, std::move(message),
                        std::move(hint));
}

const ConnectorSpec<FieldSettings>& field_settings_spec() {
  using S = FieldSettings;
  static const auto spec =
      ConnectorSpec<S>("datagen field", "How to generate a column, or a part of one.")
          .custom("strategy", "string",
                  "`increment` (the default), `uniform`, `zipf`, or a [kind of "
                  "text](generators.md#kinds-of-text).",
                  read_strategy)
          .custom("range", "list of two",
                  "The start and the end, which is left out, of its values or lengths.", read_range)
          .custom("values", "list", "Values to pick from, in place of `range` and `scale`.",
                  read_values)
          .optional("scale", &S::scale, "The step of `increment`, or a factor for `uniform`.")
          .custom("e", "number, 0 to 100", "The exponent of `zipf`. Default: 1.", read_exponent)
          .optional("null_percentage", &S::null_percentage, "The chance of a NULL.",
                    between(0, 100))
          .custom("fields", "map", "For a ROW: the settings of its fields, by name.",
                  [](S& settings, const ConfigNode& node, const OptionContext& context) {
                    settings.fields = read_named_settings(node, context);
                  })
          .custom("key", "map", "For a MAP: the settings of its keys.",
                  read_member_settings(&S::key))
          .custom("value", "map",
                  "The settings of a MAP's values, an ARRAY's elements or a binary string's bytes.",
                  read_member_settings(&S::value));
  return spec;
}

std::vector<NamedFieldSettings> read_named_settings(const ConfigNode& map,
                                                    const OptionContext& context) {
  std::vector<NamedFieldSettings> named;
  for (const ConfigEntry& entry : map.as_map()) {
    named.push_back({entry.key, entry.key_span, read_field_settings(entry.value, context)});
  }
  return named;
}

size_t find_named_field(std::span<const Field> fields, const std::string& name, const Span& span) {
  if (const auto found = ColumnMatcher(fields).find(name)) return *found;
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  throw DiagnosticError(span, fmt::format("there is no field \"{}\" to generate", name),
                        did_you_mean(name, names));
}

std::vector<FieldSettings> match_settings(std::span<const Field> fields,
                                          const std::vector<NamedFieldSettings>& named,
                                          const Span& owner) {
  std::vector<FieldSettings> matched(fields.size(), {.span = owner});
  std::vector<bool> given(fields.size());
  for (const auto& [name, name_span, settings] : named) {
    const size_t field = find_named_field(fields, name, name_span);
    if (given[field]) {
      throw DiagnosticError(name_span,
                            fmt::format("field \"{}\" is given twice", fields[field].name));
    }
    given[field] = true;
    matched[field] = settings;
  }
  return matched;
}

}  // namespace frun
