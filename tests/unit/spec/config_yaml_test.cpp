#include "core/spec/config_yaml.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "core/spec/scalar_text.hpp"

namespace frun {
namespace {

ConfigNode yaml_tree(std::string text) {
  Diagnostics faults;
  ConfigNode root = parse_yaml_config(SourceText::file("spec.yaml", std::move(text)), faults);
  if (!faults.empty()) throw DiagnosticError(faults);
  return root;
}

Diagnostic yaml_fault(std::string text) {
  try {
    yaml_tree(std::move(text));
  } catch (const DiagnosticError& error) {
    return error.diagnostics().front();
  }
  return {.message = "accepted"};
}

/// The word HERE in the value of `sql` must lead back to the word HERE in the file.
void check_embedding(const ConfigNode& root) {
  const ConfigNode& scalar = root.find("sql")->value;
  const SourceText::Ptr& file = scalar.span.source;
  const auto found = embed_scalar(scalar)->locate(scalar.text.find("HERE"));
  const auto expected = file->locate(file->text().find("HERE"));
  CHECK(found.line == expected.line);
  CHECK(found.column == expected.column);
}

TEST_CASE("text in a YAML scalar of any style leads back to the file") {
  for (const char* text : {
           "sql: a b HERE\n",
           "sql: a\n  b\n\n  c HERE # comment\n",
           "x: é\nsql: |\n  a\n\n    b é HERE\n",
           "sql: |+2 # a comment\n     a\n  # b\n  HERE\n\n",
           "sql: >-\n  a\n  b\n\n  c\n    d\n  e HERE\n",
           "sql: 'a ''b'' \\n\n   c HERE'\n",
           R"(sql: "a \"b\"\n\t\\ \u00e9\x41\x20\U0001F600 HERE")",
           "sql: \"a\\\n   \\ b\n\n  HERE\"\n",
           "sql: &anchor !!str # comment\n  |\n  a HERE\n",
           "x: &query >\n  a\n  HERE\nsql: *query\n",
           "{x: 1, sql: a HERE}",
       }) {
    CAPTURE(std::string(text));
    check_embedding(yaml_tree(text));
  }
}

TEST_CASE("text in a JSON string leads back to the file") {
  check_embedding(parse_json_config(R"({"sql": "a\n\"b\" \/ \ud83d\ude00\u000a\b é HERE"})"));
}

TEST_CASE("a scalar's span is what was written") {
  const ConfigNode root = yaml_tree("[plain text , 'it''s', \"\", &a b]");
  CHECK(root.items[0].span.text() == "plain text");
  CHECK(root.items[1].span.text() == "'it''s'");
  CHECK(root.items[2].span.text() == "\"\"");
  CHECK(root.items[3].span.text() == "b");
}

TEST_CASE("only an unquoted null is null") {
  const ConfigNode root = yaml_tree("[null, ~, 'null', '', no]");
  CHECK(root.items[0].is_null());
  CHECK(root.items[1].is_null());
  CHECK(root.items[2].text == "null");
  CHECK(root.items[3].is_scalar());
  CHECK(root.items[4].text == "no");
}

TEST_CASE("a map's own keys win over merged ones, and earlier maps over later") {
  const ConfigNode root = yaml_tree("[&a {x: 1, y: 1}, &b {y: 2, z: 2}, {<<: [*a, *b], x: 3}]");
  const ConfigNode& merged = root.items[2];
  CHECK(merged.entries.size() == 3);
  CHECK(merged.find("x")->value.text == "3");
  CHECK(merged.find("y")->value.text == "1");
  CHECK(merged.find("z")->value.text == "2");
}

TEST_CASE("YAML that would lose something is refused") {
  CHECK(yaml_fault("a: 1\na: 2").message == "key \"a\" is given twice");
  CHECK(yaml_fault("a: 1\n---\nb: 2").message.starts_with("a spec is one YAML document"));
  CHECK(yaml_fault("a: !include b").message == "YAML tags are not supported");
  CHECK(yaml_fault("a: \"b\nc: d\n").message.starts_with("invalid YAML"));
  CHECK(yaml_fault("a: &a [*a]").message == "an alias refers to its own parent");
  CHECK(yaml_fault("{[a]: 1}").message == "expected a key, found a list");
  CHECK(yaml_fault("---\na: 1\n...\n").message == "accepted");
  CHECK(yaml_fault("---\na: 1\n---\n").message == "accepted");
}

TEST_CASE("common slips in YAML get a hint") {
  CHECK(yaml_fault("a: {b: ${C}}").hint.ends_with("put a value with ${...} in quotes"));
  CHECK(yaml_fault("```yaml\na: 1\n```\n").hint.starts_with("remove the lines of ```"));
  CHECK(yaml_fault("a:\u00A0x\nb: 1\n").hint.starts_with("a no-break space"));
  CHECK(yaml_fault("a:\n\tb: 1\n").hint == "indent with spaces, not tabs");
}

TEST_CASE("nesting and alias expansion are limited") {
  CHECK(yaml_fault(std::string(5000, '[')).message == "maps and lists nest more than 64 deep");
  CHECK(yaml_fault(std::string(1'000'000, '{')).span.begin == 10'000);
  std::string deep = "- &a0 x\n";
  std::string wide = deep;
  for (int i = 1; i < 100; ++i) {
    deep += fmt::format("- &a{} [*a{}]\n", i, i - 1);
    wide += fmt::format("- &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  CHECK(yaml_fault(deep).message == "maps and lists nest more than 64 deep");
  CHECK(yaml_fault(wide).message == "YAML aliases expand to more than 64 MiB");
}

}  // namespace
}  // namespace frun
