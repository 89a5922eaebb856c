// docs/reference.md is generated here, from the option declarations.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "cli/full_registry.hpp"
#include "core/connector/mapping.hpp"
#include "core/connector/registry.hpp"
#include "core/spec/sections.hpp"
#include "tests/unit/generated_page.hpp"

namespace frun {
namespace {

struct Chapter {
  std::string title;
  /// Follows each set's name in its heading.
  std::string suffix;
  std::vector<const OptionSet*> sets;
};

template <class Product>
std::vector<const OptionSet*> sets_of(const Catalog<Product>& catalog) {
  std::vector<const OptionSet*> sets;
  for (const auto& entry : catalog.entries()) {
    sets.push_back(&entry.options);
    sets.insert(sets.end(), entry.nested.begin(), entry.nested.end());
  }
  return sets;
}

std::vector<Chapter> chapters() {
  const ConnectorRegistry& registry = full_registry();
  return {{"The spec",
           "",
           {&top_section().options(), &parameter_section().options(), &runtime_section().options(),
            &deploy_section().options(), &test_section().options(), &step_section().options(),
            &input_section().options(), &output_section().options(), &component_section().options(),
            &column_rule_options()}},
          {"Input transports", "", sets_of(registry.inputs)},
          {"Output transports", "", sets_of(registry.outputs)},
          {"Input formats", " (input)", sets_of(registry.input_formats)},
          {"Output formats", " (output)", sets_of(registry.output_formats)}};
}

std::string table_cell(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? "\\|" : std::string(1, c);
  return cell;
}

std::string option_row(const OptionSet::Option& option) {
  std::string meaning = option.description;
  for (const std::string& alias : option.aliases) meaning += fmt::format(" Also `{}`.", alias);
  if (option.secret) meaning += " Never shown in messages.";
  std::string fallback = option.required ? "required" : "";
  if (!option.default_text.empty()) fallback = fmt::format("`{}`", option.default_text);
  return fmt::format("| `{}` | {} | {} | {} |\n", option.name, table_cell(option.type),
                     table_cell(fallback), table_cell(meaning));
}

std::string set_section(const OptionSet& set, const std::string& suffix) {
  std::string text = fmt::format("\n### {}{}\n\n{}\n", set.name, suffix, set.summary);
  if (!set.options.empty()) text += "\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n";
  for (const OptionSet::Option& option : set.options) text += option_row(option);
  if (set.read_other_key) text += fmt::format("\nOther keys: {}\n", set.other_keys_description);
  for (size_t i = 0; i < set.refused.size(); ++i) {
    text += fmt::format("{}`{}`{}", i == 0 ? "\nNot supported: " : ", ", set.refused[i].name,
                        i + 1 == set.refused.size() ? ".\n" : "");
  }
  for (const auto& [title, json] : set.examples) {
    text += fmt::format("\n{}:\n\n```json\n{}\n```\n", title, json);
  }
  return text;
}

std::string reference_page() {
  std::string page =
      "# Reference\n\n"
      "Every key of a [spec](spec.md), and every option of the [transports](connectors.md) and\n"
      "[formats](formats.md). This page is generated from their declarations: after changing one,\n"
      "run `FRUN_UPDATE_DOCS=1 scripts/test`.\n";
  for (const Chapter& chapter : chapters()) {
    page += fmt::format("\n## {}\n", chapter.title);
    for (const OptionSet* set : chapter.sets) page += set_section(*set, chapter.suffix);
  }
  return page;
}

template <class Product>
void check_examples(const Catalog<Product>& catalog) {
  for (const OptionSet* set : sets_of(catalog)) {
    for (const OptionSet::Example& example : set->examples) {
      CAPTURE(example.json);
      CHECK_NOTHROW(catalog.create(set->name, example.json));
    }
  }
}

TEST_CASE("every example is valid") {
  check_examples(full_registry().inputs);
  check_examples(full_registry().outputs);
  check_examples(full_registry().input_formats);
  check_examples(full_registry().output_formats);
  for (const OptionSet::Example& example : runtime_section().options().examples) {
    RuntimeSection section;
    Diagnostics faults;
    CHECK(runtime_section().read(section, parse_json_config(example.json), "", {}, {{}, faults}));
  }
}

TEST_CASE("docs/reference.md is up to date") {
  check_generated_page(FRUN_REFERENCE_PAGE, reference_page());
}

}  // namespace
}  // namespace frun
