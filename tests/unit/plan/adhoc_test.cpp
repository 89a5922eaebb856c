#include <doctest/doctest.h>

#include "core/plan/adhoc/access.hpp"
#include "core/plan/adhoc/requests.hpp"
#include "core/plan/binder.hpp"

namespace frun {
namespace {

AdhocStatement adhoc_statement(const std::string& query) {
  const char* sql =
      "CREATE TABLE t (a SMALLINT NOT NULL, b VARCHAR(5) NOT NULL, u INT UNSIGNED,"
      "  d DECIMAL(5, 2), PRIMARY KEY (a, b))";
  Diagnostics faults;
  const Program program = bind_program(SourceText::file("program", sql), {}, faults);
  const Plan plan = make_plan(program, {.inputs_only_insert = {false}, .serves = true});
  return std::move(plan_adhoc(query, program, plan).front());
}

/// -1 stands for a scan.
int keys_looked_up(const std::string& condition, const std::vector<size_t>& key) {
  const auto keys = needed_keys(adhoc_statement("SELECT d FROM t WHERE " + condition).plan, 0, key);
  return keys ? static_cast<int>(keys->size()) : -1;
}

TEST_CASE("a query that names its keys looks them up") {
  CHECK(keys_looked_up("a = 1 AND b = 'x'", {0, 1}) == 1);
  CHECK(keys_looked_up("b IN ('x', 'y') AND (1 = a OR a = 2 OR a = 1) AND d > 0", {0, 1}) == 4);
  CHECK(keys_looked_up("a IN (1, 70000)", {0}) == 1);
  CHECK(keys_looked_up("u = 5", {2}) == 1);
  CHECK(keys_looked_up("d = 5", {3}) == 1);
}

TEST_CASE("any other query scans") {
  CHECK(keys_looked_up("a = 1", {0, 1}) == -1);
  CHECK(keys_looked_up("a = 1 OR u = 2", {0}) == -1);
  CHECK(keys_looked_up("a = u", {0}) == -1);
  CHECK(keys_looked_up("CAST(b AS VARCHAR) IN (1, NULL)", {1}) == -1);
  CHECK(keys_looked_up("CAST(d AS INT) = 5", {3}) == -1);
  CHECK(keys_looked_up("CAST(b AS VARCHAR(1)) = 'x'", {1}) == -1);
}

TEST_CASE("only a bare LIMIT ends a scan early") {
  CHECK(needed_rows(adhoc_statement("SELECT a + 1 FROM t LIMIT 7").plan) == 7);
  CHECK(!needed_rows(adhoc_statement("SELECT a FROM t LIMIT 7 OFFSET 1").plan));
  CHECK(!needed_rows(adhoc_statement("SELECT a FROM t ORDER BY u LIMIT 7").plan));
  CHECK(!needed_rows(adhoc_statement("SELECT a FROM t WHERE u > 1 LIMIT 7").plan));
  CHECK(!needed_rows(adhoc_statement("SELECT DISTINCT a FROM t LIMIT 7").plan));
}

}  // namespace
}  // namespace frun
