#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/connector/options.hpp"
#include "core/plan/program.hpp"
#include "core/spec/table_change.hpp"

namespace frun {

/// What a test expects of one view: its contents, or its changes with deletes of weight -1.
struct ExpectedRows {
  size_t view = 0;
  Span span;
  std::vector<WeightedRow> rows;
};

struct TestStep {
  Span span;
  /// NOW(), in microseconds since 1970.
  int64_t now = 0;
  std::vector<TableChange> input;
  std::vector<ExpectedRows> contents;
  std::vector<ExpectedRows> changes;
  /// Text that an error in SQL must contain. Without it, there must be no error.
  std::optional<std::string> error;
  size_t rejects = 0;
};

/// An item of a spec's `tests`.
struct TestCase {
  std::string name;
  std::vector<TestStep> steps;
};

/// Reads the list `tests`, and reports every fault. `program` may have faulty tables and views.
std::vector<TestCase> read_tests(const ConfigNode& tests, const Program& program,
                                 const OptionContext& context);

}  // namespace frun
