#include <doctest/doctest.h>

#include "core/connector/config.hpp"

namespace frun {
namespace {

Diagnostic json_fault(std::string text) {
  try {
    parse_json_config(std::move(text));
  } catch (const DiagnosticError& error) {
    return error.diagnostics().front();
  }
  return {.message = "accepted"};
}

TEST_CASE("JSON scalars keep their text and their place") {
  const ConfigNode root =
      parse_json_config(R"( {"a" : [1.50, true ,null, "x\n", 123456789012345678901234], "b": {}})");
  const std::vector<ConfigNode>& items = root.find("a")->value.as_list();
  REQUIRE(items.size() == 5);
  CHECK(items[0].text == "1.50");
  CHECK(items[0].span.text() == "1.50");
  CHECK(items[1].span.text() == "true");
  CHECK(items[2].is_null());
  CHECK(items[3].text == "x\n");
  CHECK(items[3].span.text() == R"("x\n")");
  CHECK(items[4].text == "123456789012345678901234");
  CHECK(root.find("b")->key_span.text() == R"("b")");
  CHECK(root.find("b")->value.span.text() == "{");
  CHECK(root.find("c") == nullptr);
}

TEST_CASE("a repeated key is reported at its second use") {
  const Diagnostic fault = json_fault(R"({"a": 1, "b": 2, "a": 3})");
  CHECK(fault.message == R"(key "a" is given twice)");
  CHECK(fault.span.begin == 17);
}

TEST_CASE("common slips in JSON get a hint") {
  CHECK(json_fault(R"({"a": 1,})").hint == "remove the comma before this");
  CHECK(json_fault("{'a': 1}").hint == "JSON strings take double quotes");
  CHECK(json_fault("[1").hint.starts_with("the text ends too early"));
}

TEST_CASE("nesting is limited") {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  CHECK(json_fault(nested(kMaxConfigDepth)).message == "accepted");
  CHECK(json_fault(nested(100'000)).message == "maps and lists nest more than 64 deep");
}

}  // namespace
}  // namespace frun
