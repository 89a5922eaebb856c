#include "cli/test_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/data/error.hpp"
#include "core/data/text.hpp"
#include "core/runtime/row_engine.hpp"
#include "core/spec/test_case_cell.hpp"

namespace frun {
namespace {

using BoxedRows = std::vector<WeightedRow>;

constexpr size_t kMaxShownLines = 20;

BoxedRows add_weighted(BoxedRows rows, const BoxedRows& others, int64_t factor) {
  for (const WeightedRow& row : others) rows.push_back({row.values, row.weight * factor});
  return consolidated(std::move(rows));
}

BoxedRows as_written(const Schema& schema, BoxedRows rows) {
  for (WeightedRow& row : rows) {
    for (size_t i = 0; i < schema.size(); ++i) {
      row.values[i] = as_written_in_cell(schema[i].type, row.values[i]);
    }
  }
  return consolidated(std::move(rows));
}

std::string show_row(const Schema& schema, const std::vector<Value>& values) {
  std::string text;
  for (size_t i = 0; i < values.size(); ++i) {
    text += (i == 0 ? "" : ", ") + format_literal(schema[i].type, values[i]);
  }
  return '(' + text + ')';
}

/// A line for each row that `actual` has too seldom or too often. Only rows whose weight has the
/// given `sign` count.
void list_differences(const Schema& schema, BoxedRows actual, BoxedRows expected, int64_t sign,
                      std::string_view label, std::vector<std::string>& lines) {
  const auto has_other_sign = [&](const WeightedRow& row) { return row.weight * sign < 0; };
  std::erase_if(actual, has_other_sign);
  std::erase_if(expected, has_other_sign);
  for (const WeightedRow& row : add_weighted(std::move(actual), expected, -1)) {
    const int64_t count = std::abs(row.weight);
    lines.push_back(fmt::format("{}{}: {}{}", row.weight * sign < 0 ? "missing" : "unexpected",
                                label, show_row(schema, row.values),
                                count > 1 ? fmt::format(", {} times", count) : ""));
  }
}

class TestRun {
 public:
  TestRun(const Program& program, const Plan& plan, size_t workers)
      : program_(program),
        plan_(plan),
        engine_(program, plan, workers),
        contents_(program.views.size()) {}

  void restart(size_t workers) { engine_.restart(program_, plan_, workers); }

  Diagnostics step(const TestStep& step) {
    const RowEngine::StepResult result = engine_.step(step.input, step.now);
    history_.insert(history_.end(), step.input.begin(), step.input.end());
    for (size_t view = 0; view < contents_.size(); ++view) {
      if (result.changes[view].empty()) continue;
      contents_[view] = add_weighted(std::move(contents_[view]), result.changes[view], 1);
    }

    check_faults(step, result);
    for (const auto& [view, span, rows] : step.changes) {
      compare(view, as_written(program_.views[view].schema, result.changes[view]), rows, " insert",
              span, "has other changes than expected");
    }
    for (const auto& [view, span, rows] : step.contents) {
      compare(view, as_written(program_.views[view].schema, contents_[view]), rows, "", span,
              "has other contents than expected");
    }
    if (!plan_.time.depends_on_steps) compare_with_fresh_run(step);
    return std::move(failures_);
  }

 private:
  void compare_with_fresh_run(const TestStep& step) {
    const RowEngine::StepResult fresh = RowEngine(program_, plan_, 1).step(history_, step.now);
    for (size_t view = 0; view < contents_.size(); ++view) {
      compare(view, contents_[view], fresh.changes[view], "", step.span,
              "differs from a fresh evaluation of the same rows");
    }
  }

  void check_faults(const TestStep& step, const RowEngine::StepResult& result) {
    const std::vector<std::string>& errors = result.sql_errors;
    const auto matches = [&](const std::string& error) {
      return error.find(*step.error) != std::string::npos;
    };
    if (!step.error && !errors.empty()) {
      fail(step.span, "unexpected error in SQL", errors);
    } else if (step.error && std::ranges::none_of(errors, matches)) {
      fail(step.span, fmt::format("no error in SQL contains \"{}\"", *step.error), errors);
    }
    if (result.rejects.size() != step.rejects) {
      fail(step.span,
           fmt::format("expected {} rejects, found {}", step.rejects, result.rejects.size()),
           result.rejects);
    }
  }

  void compare(size_t index, const BoxedRows& actual, const BoxedRows& expected,
               std::string_view insert_label, const Span& span, std::string_view problem) {
    const View& view = program_.views[index];
    std::vector<std::string> lines;
    list_differences(view.schema, actual, expected, -1, " delete", lines);
    list_differences(view.schema, actual, expected, 1, insert_label, lines);
    if (!lines.empty()) fail(span, fmt::format("view \"{}\" {}", view.name, problem), lines);
  }

  void fail(const Span& span, std::string message, const std::vector<std::string>& details) {
    const size_t shown = std::min(details.size(), kMaxShownLines);
    for (size_t i = 0; i < shown; ++i) message += "\n    " + details[i];
    if (shown < details.size()) message += fmt::format("\n    and {} more", details.size() - shown);
    failures_.push_back({span, std::move(message)});
  }

  const Program& program_;
  const Plan& plan_;
  RowEngine engine_;
  std::vector<TableChange> history_;
  std::vector<BoxedRows> contents_;
  Diagnostics failures_;
};

}  // namespace

Diagnostics run_test(const TestCase& test, const Program& program, const Plan& plan, size_t workers,
                     bool restarts) {
  TestRun run(program, plan, workers);
  for (size_t i = 0; i < test.steps.size(); ++i) {
    Diagnostics failures;
    try {
      if (restarts) run.restart(i % 2 == 0 ? workers + 1 : workers);
      failures = run.step(test.steps[i]);
    } catch (const RunError& error) {
      failures.push_back({test.steps[i].span, error.what()});
    }
    for (Diagnostic& failure : failures) failure.message.insert(0, fmt::format("step {}: ", i + 1));
    if (!failures.empty()) return failures;
  }
  return {};
}

}  // namespace frun
