#include "core/spec/test_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/data/text.hpp"
#include "core/spec/names.hpp"
#include "core/spec/sections.hpp"
#include "core/spec/test_case_cell.hpp"

namespace frun {
namespace {

using ChangeKind = TableChange::Kind;

std::optional<ChangeKind> change_kind(std::string_view key) {
  if (key == "insert") return ChangeKind::Insert;
  if (key == "delete") return ChangeKind::Delete;
  if (key == "update") return ChangeKind::Update;
  return std::nullopt;
}

[[noreturn]] void fail_change_key(const ConfigEntry& entry, std::string_view expected) {
  throw DiagnosticError(entry.key_span,
                        fmt::format("expected {}, found \"{}\"", expected, entry.key));
}

/// Reads the rows of one table or view. A row is a map, or a list in column order.
class RowReader {
 public:
  explicit RowReader(const Schema& schema) : schema_(schema), columns_(schema) {}

  /// A column that the row leaves out is NULL.
  std::vector<Value> view_row(const ConfigNode& row) const {
    std::vector<Value> values;
    for (const ConfigNode* cell : cells_of(row, {})) {
      values.push_back(cell ? read_cell(*cell, schema_[values.size()]) : Value());
    }
    return values;
  }

  /// Fills the change's `values` and `given`.
  void table_row(const ConfigNode& row, const Table& table, TableChange& change) const {
    const bool by_key = change.kind != ChangeKind::Insert && !table.primary_key.empty();
    const bool deletes = change.kind == ChangeKind::Delete;
    const auto cells = cells_of(row, deletes ? table.primary_key : std::vector<size_t>());
    for (size_t i = 0; i < cells.size(); ++i) {
      const Field& field = schema_[i];
      const bool in_key = std::ranges::count(table.primary_key, i) > 0;
      change.given.push_back(cells[i] != nullptr);
      change.values.push_back(cells[i] ? read_cell(*cells[i], field) : table.defaults[i]);
      if (by_key && in_key && !cells[i]) {
        throw DiagnosticError(row.span, fmt::format("the row lacks key column \"{}\"", field.name));
      }
      const bool unread = by_key && !in_key && (deletes || !cells[i]);
      if (unread || field.nullable || !is_null(change.values.back())) continue;
      throw DiagnosticError(
          cells[i] ? cells[i]->span : row.span,
          fmt::format("column \"{}\" is NOT NULL, and the row has no value for it", field.name));
    }
  }

 private:
  /// For each column, what the row gives. A list may hold just the columns of `key`.
  std::vector<const ConfigNode*> cells_of(const ConfigNode& row,
                                          const std::vector<size_t>& key) const {
    if (!row.is_map() && !row.is_list()) {
      row.fail("a row, which is a list or a map", "rows are a list of rows: [[1, 2], [3, 4]]");
    }
    std::vector<const ConfigNode*> cells(schema_.size());
    for (const ConfigEntry& entry : row.entries) {
      const auto column = columns_.find(entry.key);
      if (!column) {
        throw DiagnosticError(entry.key_span, fmt::format("there is no column \"{}\"", entry.key),
                              columns_.hint(entry.key));
      }
      if (std::exchange(cells[*column], &entry.value) == nullptr) continue;
      throw DiagnosticError(entry.key_span, fmt::format("column \"{}\" is given twice", entry.key));
    }
    const size_t size = row.items.size();
    if (row.is_list() && size != cells.size() && (key.empty() || size != key.size())) {
      throw DiagnosticError(
          row.span, fmt::format("expected a row of {} values, found {}", cells.size(), size),
          "to leave columns out, write the row as a map");
    }
    for (size_t i = 0; i < size; ++i) cells[size == cells.size() ? i : key[i]] = &row.items[i];
    return cells;
  }

  const Schema& schema_;
  NameIndex columns_;
};

class TestReader {
 public:
  TestReader(const Program& program, const OptionContext& context)
      : program_(program), names_(program), context_(context) {}

  TestCase read_test(const ConfigNode& node, size_t number) {
    TestSection section{.name = fmt::format("test {}", number)};
    test_section().read(section, node, "a test", node.span, context_);
    TestCase test{std::move(section.name)};
    if (section.steps == nullptr) return test;
    if (section.steps->items.empty()) {
      context_.diagnostics.push_back({section.steps->span, "a test needs at least one step"});
    }
    for (const ConfigNode& step : section.steps->items) {
      test.steps.push_back(read_step(step, test.steps.empty() ? 0 : test.steps.back().now));
    }
    return test;
  }

 private:
  TestStep read_step(const ConfigNode& node, int64_t now) {
    StepSection section;
    step_section().read(section, node, "a step", node.span, context_);
    TestStep step{
        .span = node.span, .now = now, .error = section.error, .rejects = section.rejects};
    if (section.now != nullptr) context_.attempt([&] { step.now = read_clock(*section.now, now); });
    for (const ConfigEntry& entry : node.entries) {
      if (change_kind(entry.key)) {
        context_.attempt([&] { read_input(entry, step); });
      } else if (&entry.value == section.input) {
        for (const ConfigNode& item : entry.value.items) {
          for_each_entry(item, [&](const ConfigEntry& change) { read_input(change, step); });
        }
      } else if (&entry.value == section.contents) {
        for_each_entry(entry.value, [&](const ConfigEntry& view) { read_contents(view, step); });
      } else if (&entry.value == section.changes) {
        for_each_entry(entry.value, [&](const ConfigEntry& view) { read_changes(view, step); });
      }
    }
    return step;
  }

  static int64_t read_clock(const ConfigNode& node, int64_t earliest) {
    const std::optional<Value> time = parse_value({TypeId::Timestamp}, node.as_string());
    if (!time) node.fail("a timestamp, such as 2024-01-31 23:59:30");
    if (std::get<int64_t>(*time) < earliest)
      throw DiagnosticError(node.span, "the clock cannot go back");
    return std::get<int64_t>(*time);
  }

  void read_input(const ConfigEntry& entry, TestStep& step) {
    const auto kind = change_kind(entry.key);
    if (!kind) fail_change_key(entry, "insert, delete or update");
    for_each_entry(entry.value, [&](const ConfigEntry& rows) {
      const size_t index = names_.table(rows.key, rows.key_span);
      const Table& table = program_.tables[index];
      if (kind == ChangeKind::Update && table.primary_key.empty() && !table.schema.empty()) {
        throw DiagnosticError(
            rows.key_span,
            fmt::format("table \"{}\" has no primary key, so takes no updates", table.name),
            "delete the old row, and insert the new one");
      }
      for_each_row(rows.value, table.schema, [&](const RowReader& reader, const ConfigNode& row) {
        reader.table_row(row, table, step.input.emplace_back(TableChange{index, *kind}));
      });
    });
  }

  void read_contents(const ConfigEntry& view, TestStep& step) {
    step.contents.push_back({names_.view(view.key, view.key_span), view.key_span});
    add_rows(view.value, 1, step.contents.back());
  }

  void read_changes(const ConfigEntry& view, TestStep& step) {
    step.changes.push_back({names_.view(view.key, view.key_span), view.key_span});
    for_each_entry(view.value, [&](const ConfigEntry& rows) {
      const auto kind = change_kind(rows.key);
      if (!kind || kind == ChangeKind::Update) fail_change_key(rows, "insert or delete");
      add_rows(rows.value, kind == ChangeKind::Insert ? 1 : -1, step.changes.back());
    });
  }

  void add_rows(const ConfigNode& rows, int64_t weight, ExpectedRows& expected) {
    for_each_row(rows, program_.views[expected.view].schema,
                 [&](const RowReader& reader, const ConfigNode& row) {
                   expected.rows.push_back({reader.view_row(row), weight});
                 });
  }

  void for_each_entry(const ConfigNode& map, const std::function<void(const ConfigEntry&)>& read) {
    context_.attempt([&] {
      for (const ConfigEntry& entry : map.as_map()) context_.attempt([&] { read(entry); });
    });
  }

  void for_each_row(const ConfigNode& rows, const Schema& schema,
                    const std::function<void(const RowReader&, const ConfigNode&)>& read) {
    if (schema.empty()) return;  // The SQL's fault has been reported.
    const RowReader& reader = readers_.try_emplace(&schema, schema).first->second;
    for (const ConfigNode& row : rows.as_list()) context_.attempt([&] { read(reader, row); });
  }

  const Program& program_;
  RelationNames names_;
  const OptionContext& context_;
  std::map<const Schema*, RowReader> readers_;
};

}  // namespace

std::vector<TestCase> read_tests(const ConfigNode& tests, const Program& program,
                                 const OptionContext& context) {
  TestReader reader(program, context);
  std::vector<TestCase> cases;
  for (const ConfigNode& test : tests.items) {
    cases.push_back(reader.read_test(test, cases.size() + 1));
  }
  return cases;
}

}  // namespace frun
