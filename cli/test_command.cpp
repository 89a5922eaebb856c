#include <fmt/core.h>

#include <chrono>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/junit.hpp"
#include "cli/test_runner.hpp"
#include "core/runtime/terminal_text.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

using TestOutcome = TestResult::Outcome;

/// A spec that is ready to test, or why it is not.
struct Suite {
  std::string name;
  Spec spec;
  Plan plan;
  std::string faults;
};

Suite load_suite(const std::filesystem::path& path, const Flags& flags) {
  Suite suite{path.string()};
  try {
    suite.spec = load_spec(path, flags, {});
    suite.plan = plan_pipeline(suite.spec, Purpose::Test);
  } catch (const DiagnosticError& error) {
    suite.faults = error.what();
  }
  return suite;
}

void check_test_usage(const Arguments& arguments, const std::vector<Suite>& suites) {
  Diagnostics faults;
  std::vector<std::string> parameters;
  bool all_loaded = true;
  bool has_tests = false;
  for (const Suite& suite : suites) {
    const Spec& spec = suite.spec;
    parameters.insert(parameters.end(), spec.parameters.begin(), spec.parameters.end());
    all_loaded &= !spec.files.empty();
    has_tests |= !spec.tests.empty() || !suite.faults.empty();
    for (const std::filesystem::path& file : spec.files) {
      if (std::error_code error; !std::filesystem::equivalent(file, arguments.junit, error))
        continue;
      faults.push_back({{}, fmt::format("--junit would overwrite {}", file.string())});
    }
  }
  if (all_loaded) check_assignments(arguments.flags, parameters, faults);
  if (!has_tests) faults.push_back({{}, "there are no tests to run", "add \"tests\" to the spec"});
  if (!faults.empty()) throw DiagnosticError(std::move(faults));
}

TestResult run_and_report(const Suite& suite, const TestCase& test, bool restarts) {
  const Pipeline& pipeline = suite.spec.pipeline;
  const auto start = std::chrono::steady_clock::now();
  Diagnostics failures =
      run_test(test, pipeline.program, suite.plan, pipeline.settings.workers, restarts);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (failures.empty()) return {test.name, TestOutcome::Passed, {}, took.count()};

  const std::string report = pipeline.secrets.redact(DiagnosticError(std::move(failures)).what());
  print_result(
      printable(fmt::format("FAILED {}: {}\n{}\n", suite.name, test.name, report), "\n\t"));
  return {test.name, TestOutcome::Failed, report, took.count()};
}

SuiteResult run_suite(const Suite& suite, bool restarts) {
  if (!suite.faults.empty()) {
    report_failure(suite.faults);
    return {suite.name, {{"the spec loads", TestOutcome::BadSpec, suite.faults}}};
  }
  SuiteResult result{suite.name};
  for (const TestCase& test : suite.spec.tests) {
    result.tests.push_back(run_and_report(suite, test, restarts));
  }
  return result;
}

}  // namespace

int test_command(const Arguments& arguments) {
  std::vector<Suite> suites;
  for (const auto& path : arguments.specs) suites.push_back(load_suite(path, arguments.flags));
  check_test_usage(arguments, suites);

  std::vector<SuiteResult> results;
  size_t passed = 0;
  size_t failed = 0;
  size_t bad_specs = 0;
  for (const Suite& suite : suites) {
    const SuiteResult& result = results.emplace_back(run_suite(suite, arguments.restarts));
    passed += result.count(TestOutcome::Passed);
    failed += result.count(TestOutcome::Failed);
    bad_specs += result.count(TestOutcome::BadSpec);
  }
  print_result(fmt::format("{} passed, {} failed\n", passed, failed + bad_specs));
  if (!arguments.junit.empty()) write_junit(arguments.junit, results);
  if (bad_specs > 0) return kExitBadUsage;
  return failed > 0 ? kExitFailed : kExitDone;
}

}  // namespace frun
