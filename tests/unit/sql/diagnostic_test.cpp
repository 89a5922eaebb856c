#include "core/sql/diagnostic.hpp"

#include <doctest/doctest.h>

namespace frun {
namespace {

Span span_around(const SourceText::Ptr& source, std::string_view part) {
  const auto begin = static_cast<uint32_t>(source->text().find(part));
  return {source, begin, begin + static_cast<uint32_t>(part.size())};
}

std::string rendered(std::string text, std::string_view part, std::string hint = {}) {
  return Diagnostic{span_around(SourceText::file("f", std::move(text)), part), "bad",
                    std::move(hint)}
      .render();
}

/// The source line as a diagnostic shows it.
std::string echoed(const std::string& line) {
  const std::string text = rendered(line, "");
  const size_t begin = text.find('\n') + 3;
  return text.substr(begin, text.find('\n', begin) - begin);
}

TEST_CASE("a diagnostic shows the place, the line and the hint") {
  CHECK(rendered("one\ntwo three\n", "three", "fix it") ==
        "f:2:5: error: bad\n  two three\n      ^~~~~\n  hint: fix it\n");
  CHECK(Diagnostic{{}, "bad"}.render() == "error: bad\n");
}

TEST_CASE("columns count characters, without the byte order mark and CR") {
  CHECK(rendered("\xEF\xBB\xBFé\tx\r\n", "x") == "f:1:3: error: bad\n  é x\n    ^\n");
}

TEST_CASE("a span over several lines is marked to the end of its first") {
  CHECK(rendered("a bc\nd", "bc\nd") == "f:1:3: error: bad\n  a bc\n    ^~\n");
}

TEST_CASE("the end of the text is marked after its last character") {
  CHECK(Diagnostic{{SourceText::file("f", "ab"), 2, 2}, "bad"}.render() ==
        "f:1:3: error: bad\n  ab\n    ^\n");
}

TEST_CASE("a long line is clipped around the caret") {
  const std::string text = rendered(std::string(5000, 'a') + "X" + std::string(5000, 'b'), "X");
  CHECK(text == "f:1:5001: error: bad\n  ..." + std::string(60, 'a') + "X" + std::string(59, 'b') +
                    "...\n" + std::string(65, ' ') + "^\n");
}

TEST_CASE("embedded text leads back to its file") {
  const auto file = SourceText::file("f", "sql: |\n  ab\n  cd\n");
  const auto sql = SourceText::embedded(file, "ab\ncd\n", {{0, 9}, {3, 14}});
  const auto inner = SourceText::embedded(sql, "d", {{0, 4}});
  CHECK(Diagnostic{span_around(inner, "d"), "bad"}.render() ==
        "f:3:4: error: bad\n    cd\n     ^\n");
}

TEST_CASE("credentials are masked in the echoed line") {
  CHECK(echoed("  sasl.password: hunter2, too") == "  sasl.password: ***");
  CHECK(echoed("{user: me, Password: hunter2, topic: t}") == "{user: me, Password: ***, topic: t}");
  CHECK(echoed(R"({"client_secret": "a\"b", "x": 1})") == R"({"client_secret": "***", "x": 1})");
  CHECK(echoed(R"("{\"token\": \"abc\", \"x\": 1}")") == R"("{\"token\": \"***\", \"x\": 1}")");
  CHECK(echoed("'password' = 'it''s', 'a' = 'b'") == "'password' = '***', 'a' = 'b'");
  CHECK(echoed("path: https://me:p@ss@host/a@b") == "path: https://***@host/a@b");
  CHECK(echoed("path: https://host/?token=abc&x=1") == "path: https://host/?token=***&x=1");
  CHECK(echoed(R"(headers: ["Bearer abc"])") == R"(headers: ["Bearer ***"])");
  CHECK(echoed("API_TOKEN: {description: a, default: abc}") == "API_TOKEN: ***");
  CHECK(echoed("url: ${PASSWORD:-abc}") == "url: ${PASSWORD:***");
}

TEST_CASE("what only mentions a credential stays") {
  for (const char* line : {"password: ${KAFKA_PASSWORD}", "a: ${secret:kubernetes:name/key}",
                           "SELECT token::INT FROM t WHERE token = other"}) {
    CHECK(echoed(line) == line);
  }
}

TEST_CASE("the caret follows the masked text") {
  CHECK(rendered("{token: abcdefgh, x: 1}", "x") ==
        "f:1:19: error: bad\n  {token: ***, x: 1}\n               ^\n");
}

TEST_CASE("did_you_mean picks the nearest candidate that is near") {
  const std::vector<std::string> known{"follow", "path", "PART", "id"};
  CHECK(did_you_mean("folow", known) == "did you mean \"follow\"?");
  CHECK(did_you_mean("ptah", known) == "did you mean \"path\"?");
  CHECK(did_you_mean("part", known) == "did you mean \"PART\"?");
  CHECK(did_you_mean("topic", known).empty());
  CHECK(did_you_mean("x", known).empty());
}

}  // namespace
}  // namespace frun
