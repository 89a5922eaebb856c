#include "core/plan/bind/properties.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/data/text.hpp"
#include "core/plan/bind/faults.hpp"

namespace frun::binder {
namespace {

using Property = ast::Property;
using Setters = std::map<std::string, std::function<void(const Property&)>>;

bool flag_of(const Property& property) {
  if (const auto flag = parse_boolean(property.value->text())) return *flag;
  throw DiagnosticError(property.value_span,
                        fmt::format("property '{}' must be 'true' or 'false'", property.key.text));
}

void check_size_hint(const Property& property) {
  if (parse_integer(property.value->text())) return;
  throw DiagnosticError(property.value_span,
                        fmt::format("property '{}' must be a whole number", property.key.text));
}

/// The property names the column, or gives its number from 0.
void set_final_column(const Property& property, View& view) {
  if (view.local)
    throw DiagnosticError(property.key.span,
                          "a LOCAL view has no output for 'emit_final' to delay");
  const std::string text(property.value->text());
  auto found = std::ranges::find(view.schema, text, &Field::name);
  if (found == view.schema.end())
    found = std::ranges::find(view.schema, absl::AsciiStrToLower(text), &Field::name);
  const auto number = parse_integer(text).value_or(found - view.schema.begin());
  if (number >= 0 && number < std::ssize(view.schema)) {
    view.final_column = static_cast<size_t>(number);
    view.final_span = property.value_span;
  } else if (view.root) {
    throw DiagnosticError(property.value_span,
                          fmt::format("view \"{}\" has no column \"{}\"", view.name, text),
                          "give a column's name, or its number from 0");
  }
}

[[noreturn]] void reject_key(const ast::Name& key, std::string_view owner, const Setters& setters) {
  std::vector<std::string> known;
  std::string all;
  for (const auto& entry : setters) {
    known.push_back(entry.first);
    all += fmt::format("{}'{}'", all.empty() ? "the properties are " : ", ", entry.first);
  }
  const std::string nearest = did_you_mean(key.text, known);
  throw DiagnosticError(key.span, fmt::format("a {} has no property '{}'", owner, key.text),
                        nearest.empty() ? all : nearest);
}

void apply_each(const ast::Properties& properties, std::string_view owner, const Setters& setters) {
  FaultList faults;
  std::set<std::string> seen;
  for (const Property& property : properties) {
    const ast::Name& key = property.key;
    faults.attempt([&] {
      const auto setter = setters.find(key.text);
      if (setter == setters.end()) reject_key(key, owner, setters);
      if (!seen.insert(key.text).second) {
        throw DiagnosticError(key.span, fmt::format("property '{}' is given twice", key.text));
      }
      setter->second(property);
    });
  }
  faults.throw_if_any();
}

}  // namespace

void apply_properties(const ast::Properties& properties, Table& table) {
  apply_each(properties, "table",
             {{"connectors", [&](const Property& p) { table.connectors = p.value; }},
              {"materialized", [&](const Property& p) { table.materialized = flag_of(p); }},
              {"append_only", [&](const Property& p) { table.append_only = flag_of(p); }},
              {"check_deletes", [&](const Property& p) { table.check_deletes = flag_of(p); }},
              // Hints that change no result: unused columns are always skipped, and state grows.
              {"skip_unused_columns", flag_of},
              {"expected_size", check_size_hint}});
}

void apply_properties(const ast::Properties& properties, View& view) {
  apply_each(properties, "view",
             {{"connectors", [&](const Property& p) { view.connectors = p.value; }},
              {"emit_final", [&](const Property& p) { set_final_column(p, view); }}});
}

}  // namespace frun::binder
