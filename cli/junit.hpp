#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace frun {

struct TestResult {
  enum class Outcome : uint8_t { Passed, Failed, BadSpec };

  std::string name;
  Outcome outcome = Outcome::Passed;
  /// Why it did not pass.
  std::string report;
  double seconds = 0;
};

/// The tests of one spec.
struct SuiteResult {
  std::string name;
  std::vector<TestResult> tests;

  size_t count(TestResult::Outcome outcome) const;
};

/// Throws a RunError if the file cannot be written.
void write_junit(const std::filesystem::path& path, const std::vector<SuiteResult>& suites);

}  // namespace frun
