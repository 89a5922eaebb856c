#include <doctest/doctest.h>
#include <fmt/core.h>

#include <deque>
#include <random>

#include "core/plan/binder.hpp"
#include "core/plan/stored/stored_plan.hpp"
#include "core/runtime/boxed_input.hpp"
#include "core/runtime/row_engine.hpp"
#include "core/runtime/snapshot/frozen_state.hpp"
#include "core/runtime/snapshot/memory_stream.hpp"

namespace frun {
namespace {

using Changes = std::vector<TableChange>;

/// A program, planned as a run that keeps state plans it.
struct Kept {
  explicit Kept(const std::string& sql, const Parameters& parameters = {}) {
    Diagnostics faults;
    program = bind_program(SourceText::file("test.sql", sql), parameters, faults);
    REQUIRE_MESSAGE(faults.empty(), faults.front().render());
    PlanRequest request{.keeps_state = true};
    request.inputs_only_insert.resize(program.tables.size());
    for (const View& view : program.views) request.wanted_views.push_back(view.is_listed());
    plan = make_plan(program, request);
  }

  size_t table(std::string_view name) const {
    return std::ranges::find(program.tables, name, &Table::name) - program.tables.begin();
  }
  size_t view(std::string_view name) const {
    return std::ranges::find(program.views, name, &View::name) - program.views.begin();
  }

  Program program;
  Plan plan;
};

bool same_rows(std::vector<WeightedRow> a, const std::vector<WeightedRow>& b) {
  for (const WeightedRow& row : b) a.push_back({row.values, -row.weight});
  return consolidated(std::move(a)).empty();
}

TableChange numbers(size_t table, std::initializer_list<int64_t> values,
                    TableChange::Kind kind = TableChange::Kind::Insert) {
  return {table, kind, {values.begin(), values.end()}};
}

/// Why state of `before` cannot go on under `after`, or nothing.
std::string refusal(const Kept& before, const Kept& after) {
  try {
    resume_plan(store_plan(before.program, before.plan), after.program, after.plan);
    return {};
  } catch (const ProgramChanged& error) {
    return error.what();
  }
}

constexpr const char* kEveryOperator = R"(
    CREATE TABLE t (k INT, x BIGINT, d DOUBLE, s VARCHAR);
    CREATE TABLE p (k INT NOT NULL PRIMARY KEY, x BIGINT, d DOUBLE, s VARCHAR);
    CREATE TABLE log (k INT, x BIGINT NOT NULL LATENESS 4000, d DOUBLE, s VARCHAR)
      WITH ('append_only' = 'true');
    CREATE VIEW outer_join AS SELECT t.s, p.s FROM t FULL JOIN p ON t.k = p.k AND t.x < p.x;
    CREATE VIEW shared_a AS SELECT t.x, p.s FROM t JOIN p ON t.k = p.k;
    CREATE VIEW shared_b AS SELECT log.x, p.s FROM log JOIN p ON log.k = p.k;
    CREATE VIEW constants AS SELECT s, w FROM t JOIN (VALUES (1, 'a'), (2, 'b')) v(k, w) USING (k);
    CREATE VIEW sums AS SELECT k, COUNT(*), SUM(x), SUM(d), BIT_OR(x), VAR_POP(x), MAX(s) FROM t GROUP BY k;
    CREATE VIEW large_group AS SELECT MIN(s), MEDIAN(x), MODE(k), LISTAGG(s) FROM t;
    CREATE VIEW running AS SELECT k, MIN(s), ARG_MAX(s, x), BIT_XOR(x) FROM log GROUP BY k;
    CREATE VIEW sets AS SELECT k FROM t EXCEPT ALL SELECT k FROM p;
    CREATE VIEW windows AS SELECT s, LAG(s) OVER (ORDER BY x, s),
      COUNT(DISTINCT k) OVER (ORDER BY x, s ROWS 3 PRECEDING) FROM t;
    CREATE VIEW top AS SELECT * FROM log ORDER BY d DESC LIMIT 2100;
    CREATE VIEW latest AS SELECT * FROM log QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY x DESC) = 1;
    CREATE VIEW closed WITH ('emit_final' = 'b') AS SELECT x / 100 AS b, COUNT(*) FROM log GROUP BY x / 100;
    )";

/// Inserts into the tables of kEveryOperator, and deletes, some of which come before their rows.
class RandomChanges {
 public:
  Changes next(size_t rows) {
    Changes changes;
    for (size_t i = 0; i < rows; ++i) {
      changes.push_back(
          {1, below(4) == 0 ? TableChange::Kind::Delete : TableChange::Kind::Insert, row()});
      changes.push_back({2, TableChange::Kind::Insert, row()});
      if (below(5) == 0 && !pending_.empty()) {
        changes.push_back(std::move(pending_.front()));
        pending_.pop_front();
      }
      const bool early = below(20) == 0;
      changes.push_back({0, early ? TableChange::Kind::Delete : TableChange::Kind::Insert, row()});
      pending_.push_back({0, early ? TableChange::Kind::Insert : TableChange::Kind::Delete,
                          changes.back().values});
    }
    return changes;
  }

 private:
  int64_t below(int64_t bound) { return static_cast<int64_t>(random_() % bound); }
  std::vector<Value> row() {
    return {below(3000), ++time_ - below(4200),
            std::ldexp(1.0 + static_cast<double>(below(99)), static_cast<int>(below(200))),
            below(9) == 0 ? Value() : Value(fmt::format("{:{}}", below(100'000), 1 + below(24)))};
  }

  std::mt19937_64 random_{5};
  int64_t time_ = 0;
  std::deque<TableChange> pending_;
};

TEST_CASE("state of many batches goes on as if it had never been stored") {
  const Kept kept(kEveryOperator);
  RowEngine steady(kept.program, kept.plan, 1);
  RowEngine restarted(kept.program, kept.plan, 2);
  RandomChanges random;
  size_t workers = 1;
  for (const size_t rows : {3500, 1, 400, 50}) {
    const Changes changes = random.next(rows);
    const RowEngine::StepResult expected = steady.step(changes, 0);
    const RowEngine::StepResult actual = restarted.step(changes, 0);
    CHECK(actual.rejects.size() == expected.rejects.size());
    for (size_t view = 0; view < expected.changes.size(); ++view) {
      CHECK_MESSAGE(same_rows(actual.changes[view], expected.changes[view]),
                    kept.program.views[view].name);
    }
    restarted.restart(kept.program, kept.plan, workers = workers * 3 % 5);
  }
}

TEST_CASE("a frozen state is that of its moment, whatever later steps do") {
  const Kept kept(kEveryOperator);
  Circuit circuit(kept.program, kept.plan, 2);
  RandomChanges random;
  const auto step = [&] {
    BoxedInput input(kept.program, kept.plan);
    for (const TableChange& change : random.next(600)) input.add(change);
    circuit.step(input);
  };
  step();
  MemoryStream at_once;
  circuit.save(at_once);
  const std::unique_ptr<FrozenState> frozen = FrozenState::of(circuit);
  REQUIRE(frozen != nullptr);
  step();
  MemoryStream later;
  frozen->write_to(later);
  CHECK((later.bytes() == at_once.bytes()));

  MemoryStream cut_short;
  cut_short.write(std::string_view(at_once.bytes()).substr(0, at_once.bytes().size() / 2));
  CHECK_THROWS_AS(Circuit(kept.program, kept.plan, 2).restore(cut_short), RunError);
}

TEST_CASE("an abandoned snapshot does not pass for a whole one") {
  const Kept kept("CREATE TABLE t (s VARCHAR) WITH ('materialized' = 'true')");
  Circuit circuit(kept.program, kept.plan, 1);
  BoxedInput input(kept.program, kept.plan);
  // More than the pipe holds, so the child cannot have finished.
  input.add({.values = {std::string(size_t{4} << 20, 'x')}});
  circuit.step(input);
  const std::unique_ptr<FrozenState> frozen = FrozenState::of(circuit);
  frozen->abandon();
  MemoryStream sink;
  CHECK_THROWS_AS(frozen->write_to(sink), SnapshotLost);
}

TEST_CASE("a restart runs the stored plan, and not the optimizer's new one") {
  const Kept kept(R"(CREATE TABLE a (k INT); CREATE TABLE b (k INT, m INT); CREATE TABLE c (m INT);
                     CREATE VIEW v AS SELECT * FROM a, b, c WHERE a.k = b.k AND b.m = c.m)");
  PlanRequest request = kept.plan.request;
  request.inputs_only_insert.assign(3, true);
  request.expected_rows = {1e9, 1e3, 1};
  const Plan other = make_plan(kept.program, request);
  const std::string stored = store_plan(kept.program, kept.plan);
  REQUIRE(store_plan(kept.program, other) != stored);
  CHECK(store_plan(kept.program, resume_plan(stored, kept.program, other)) == stored);
  CHECK_THROWS_AS(resume_plan(stored.substr(0, 100), kept.program, other), RunError);
  CHECK_THROWS_WITH(resume_plan(R"({"version": 2})", kept.program, other),
                    doctest::Contains("version 2"));
}

TEST_CASE("comments, layout and connectors change nothing, and errors name the new place") {
  const Kept before(R"(CREATE TABLE t (x INT) WITH ('connectors' = '[{"secret": "hunter2"}]');
                       CREATE VIEW v AS SELECT 6 / SUM(x) FROM t -- hunter3)");
  const Kept after(
      "-- A comment\ncreate table T(x int);\nCREATE VIEW v WITH ('connectors' = '[]') AS\n"
      "SELECT /* six */ 6/sum(x) FROM t; CREATE INDEX i ON t(x);");
  CHECK(store_plan(before.program, before.plan).find("hunter") == std::string::npos);
  RowEngine engine(before.program, before.plan, 1);
  engine.step({numbers(0, {2})}, 0);
  engine.restart(after.program, after.plan, 1);
  const std::vector<std::string> errors = engine.step({numbers(0, {-2})}, 0).sql_errors;
  REQUIRE(errors.size() == 1);
  CHECK(errors[0].find("test.sql:4:18") != std::string::npos);
  CHECK(errors[0].find("6/sum(x)") != std::string::npos);
}

TEST_CASE("other changes are refused with what differs") {
  const std::string tables =
      "CREATE TABLE t (x INT); CREATE TABLE p (k INT NOT NULL PRIMARY KEY, y INT);";
  const std::string view = "CREATE VIEW v AS SELECT abs(x) AS a FROM t WHERE x > 1;";
  const Kept before(tables + view);
  const auto refusal_of = [&](const std::string& sql) { return refusal(before, Kept(sql)); };
  CHECK(refusal_of(tables + "CREATE VIEW v AS SELECT abs(x) AS a FROM t WHERE x > 2") ==
        "view \"v\" has changed at test.sql:1:129, where it had `1`");
  CHECK(refusal_of(tables + "\nCREATE VIEW v AS SELECT abs(x) AS a FROM t") ==
        "view \"v\" has changed at test.sql:2:43, where it had `where x > 1`");
  CHECK(refusal_of(tables + "\nCREATE VIEW v AS SELECT abs(x) AS a FROM t WHERE x > 1 + 1") ==
        "view \"v\" has changed at test.sql:2:56, where it ended");
  CHECK(refusal_of("CREATE TABLE t (x INT); CREATE TABLE u (x INT);" + view) ==
        "table \"p\" was removed\ntable \"u\" was added");
  CHECK(refusal_of(tables + "CREATE FUNCTION abs(x INT) RETURNS INT AS x;" + view) ==
        "function \"abs\" was added");
  CHECK(refusal_of(tables + "CREATE FUNCTION f(x INT) RETURNS INT AS x;" + view) == "");
  CHECK(refusal_of(tables + view + "LATENESS v.a 1;") == "LATENESS of \"v\".\"a\" was added");
  CHECK(refusal_of(tables + view + "CREATE VIEW w AS SELECT * FROM v") ==
        "view \"w\" is new, and cannot be filled: the rows of table \"t\" are not stored");
  CHECK(refusal_of(tables + view + "CREATE VIEW w AS SELECT y FROM p") ==
        "view \"w\" is new, and cannot be filled: column \"y\" of table \"p\" is not stored");
  CHECK(refusal(Kept("CREATE TABLE t (x INT)"),
                Kept("CREATE TABLE t (x INT) WITH ('append_only' = 'true')")) ==
        "table \"t\" had the properties (), and now has ('append_only' = 'true')");

  const std::string with_parameter = "CREATE VIEW v AS SELECT PARAM('A')";
  const Kept one(with_parameter, {{"A", "1"}, {"B", "1"}});
  CHECK(refusal(one, Kept(with_parameter, {{"A", "1"}, {"B", "2"}})) == "");
  CHECK(refusal(one, Kept(with_parameter, {{"A", "2"}})).find("view \"v\" has changed") !=
        std::string::npos);
}

TEST_CASE("an added view starts with its contents, and a removed one is forgotten") {
  const std::string keyed = "CREATE TABLE p (k INT NOT NULL PRIMARY KEY, y INT);";
  const std::string others = R"(
      CREATE TABLE t (k INT, x INT); CREATE TABLE edges (a INT, b INT) WITH ('materialized' = 'true');
      CREATE MATERIALIZED VIEW sums AS SELECT k, SUM(x) AS total FROM t GROUP BY k;
      DECLARE RECURSIVE VIEW up (a INT);
      CREATE VIEW up AS SELECT 1 AS a UNION SELECT b FROM up JOIN edges USING (a);)";
  const Kept before(keyed + others + "CREATE VIEW gone AS SELECT y, COUNT(*) FROM p GROUP BY y");
  const Kept after(others + keyed + R"(
      CREATE VIEW joined AS SELECT y, total FROM p LEFT JOIN sums USING (k);
      CREATE MATERIALIZED VIEW copied AS SELECT * FROM sums;
      CREATE VIEW counted AS SELECT COUNT(*) FROM up WHERE a IN (VALUES (1), (3));)");
  const auto history = [](const Kept& kept) {
    return Changes{numbers(kept.table("p"), {1, 10}),    numbers(kept.table("p"), {2, 20}),
                   numbers(kept.table("t"), {1, 5}),     numbers(kept.table("t"), {1, 6}),
                   numbers(kept.table("edges"), {1, 2}), numbers(kept.table("edges"), {2, 3})};
  };
  RowEngine engine(before.program, before.plan, 2);
  engine.step(history(before), 0);
  engine.restart(after.program, after.plan, 3);
  SUBCASE("at once") {}
  SUBCASE("after a restart that came before its first step") {
    engine.restart(after.program, after.plan, 1);
  }

  const Changes next{numbers(after.table("t"), {2, 7}), numbers(after.table("p"), {1, 11})};
  Changes all = history(after);
  all.insert(all.end(), next.begin(), next.end());
  RowEngine fresh(after.program, after.plan, 1);
  const RowEngine::StepResult contents = fresh.step(all, 0);
  const RowEngine::StepResult first = engine.step(next, 0);
  for (const char* view : {"joined", "copied", "counted"}) {
    CHECK_MESSAGE(same_rows(first.changes[after.view(view)], contents.changes[after.view(view)]),
                  view);
  }
  CHECK(same_rows(first.changes[after.view("sums")], {{{int64_t{2}, int64_t{7}}}}));
  CHECK(first.changes[after.view("up")].empty());

  engine.restart(after.program, after.plan, 2);
  const Changes deletes{numbers(after.table("t"), {1, 5}, TableChange::Kind::Delete),
                        numbers(after.table("edges"), {2, 3}, TableChange::Kind::Delete)};
  const RowEngine::StepResult expected = fresh.step(deletes, 0);
  const RowEngine::StepResult actual = engine.step(deletes, 0);
  for (size_t view = 0; view < expected.changes.size(); ++view) {
    CHECK(same_rows(actual.changes[view], expected.changes[view]));
  }
}

}  // namespace
}  // namespace frun
