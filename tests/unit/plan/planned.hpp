#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <string>

#include "core/plan/binder.hpp"
#include "core/plan/plan.hpp"

namespace frun {

/// A program over a few tables, planned with every view wanted that is not LOCAL.
struct Planned {
  explicit Planned(const std::string& sql, PlanRequest request = {}) {
    const std::string tables = R"(
        CREATE TABLE a (ak INT, ax INT, az VARCHAR);
        CREATE TABLE b (bk INT, bx INT, bz VARCHAR);
        CREATE TABLE c (ck BIGINT, cx INT);
        CREATE TABLE p (pk INT NOT NULL PRIMARY KEY, px INT, pz VARCHAR);
        CREATE TABLE log (lk INT, lx INT, ly INT) WITH ('append_only' = 'true');)";
    Diagnostics faults;
    program = bind_program(SourceText::file("test.sql", tables + sql), {}, faults);
    REQUIRE_MESSAGE(faults.empty(), faults.front().render());
    request.inputs_only_insert.resize(program.tables.size());
    for (const View& view : program.views) request.wanted_views.push_back(!view.local);
    plan = make_plan(program, request);
  }

  static Planned query(const std::string& query, PlanRequest request = {}) {
    return Planned("CREATE VIEW v AS " + query, std::move(request));
  }

  const ViewPlan& view() const { return plan.views.back(); }

  const TablePlan& table(std::string_view name) const {
    const auto found = std::ranges::find(program.tables, name, &Table::name);
    return plan.tables.at(static_cast<size_t>(found - program.tables.begin()));
  }

  template <class Op>
  std::vector<Op> all() const {
    std::vector<Op> ops;
    for (const NodePtr& node : plan.nodes) {
      if (const auto* op = std::get_if<Op>(&node->op)) ops.push_back(*op);
    }
    return ops;
  }

  /// The last view's operators as `explain` prints them, each on a new line, without their state.
  std::string tree() const {
    const std::string text = explain_plan(program, plan);
    std::string lines;
    for (size_t at = text.find('\n', text.rfind("\nview ") + 1); at + 1 < text.size();) {
      const std::string line = text.substr(at, text.find('\n', at + 1) - at);
      if (line.find("  state: ") == std::string::npos) lines += line;
      at += line.size();
    }
    return lines;
  }

  Program program;
  Plan plan;
};

inline std::string tree_of(const std::string& query) { return Planned::query(query).tree(); }

}  // namespace frun
