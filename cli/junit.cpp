#include "cli/junit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "core/data/error.hpp"
#include "core/sql/characters.hpp"

namespace frun {
namespace {

/// What XML cannot hold, even as a reference, becomes U+FFFD.
std::string escape_xml(std::string_view text) {
  constexpr Character kReplacement{0xFFFD, 1};
  std::string escaped;
  while (!text.empty()) {
    const auto [code, size] = first_character(text).value_or(kReplacement);
    text.remove_prefix(size);
    if (code == '&' || code == '<' || code == '>' || code == '"' || code == '\t' || code == '\n' ||
        code == '\r') {
      escaped += fmt::format("&#{};", code);
    } else {
      const bool allowed = code >= ' ' && code != 0xFFFE && code != 0xFFFF;
      append_character(escaped, allowed ? code : kReplacement.code);
    }
  }
  return escaped;
}

std::string test_xml(const TestResult& test, const std::string& suite) {
  const std::string start = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                                        escape_xml(suite), escape_xml(test.name), test.seconds);
  if (test.outcome == TestResult::Outcome::Passed) return start + "/>\n";
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", start,
                     test.outcome == TestResult::Outcome::Failed ? "failure" : "error",
                     escape_xml(test.report.substr(0, test.report.find('\n'))),
                     escape_xml(test.report));
}

}  // namespace

size_t SuiteResult::count(TestResult::Outcome outcome) const {
  return std::ranges::count(tests, outcome, &TestResult::outcome);
}

void write_junit(const std::filesystem::path& path, const std::vector<SuiteResult>& suites) {
  std::ofstream file(path);
  file << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (const SuiteResult& suite : suites) {
    file << fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n",
                        escape_xml(suite.name), suite.tests.size(),
                        suite.count(TestResult::Outcome::Failed),
                        suite.count(TestResult::Outcome::BadSpec));
    for (const TestResult& test : suite.tests) file << test_xml(test, suite.name);
    file << "  </testsuite>\n";
  }
  file << "</testsuites>\n";
  file.close();
  if (!file) throw_system_error("cannot write " + path.string());
}

}  // namespace frun
