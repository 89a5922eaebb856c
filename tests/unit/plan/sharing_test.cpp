#include <fmt/core.h>

#include "tests/unit/plan/planned.hpp"

namespace frun {
namespace {

TEST_CASE("projections merge, and one that changes nothing vanishes") {
  CHECK(tree_of("SELECT x, y FROM (SELECT ax AS y, ak AS x FROM a) s") == "\n  scan a (ak, ax)");
  CHECK(tree_of("SELECT x * 2 AS y FROM (SELECT ax + 1 AS x FROM a) s") == R"(
  project ((ax + 1) * 2 AS y)
    scan a (ax))");
}

TEST_CASE("an expression is computed once") {
  CHECK(tree_of("SELECT x * x AS y FROM (SELECT ax + 1 AS x FROM a) s") == R"(
  project (x * x AS y)
    project (ax + 1 AS x)
      scan a (ax))");
  CHECK(tree_of("SELECT ax + 1 AS x, ax + 1 AS y FROM a") == R"(
  project (x, x AS y)
    project (ax + 1 AS x)
      scan a (ax))");
}

TEST_CASE("views share an equal join, whichever of its columns they select") {
  const Planned planned(
      "CREATE VIEW v AS SELECT ax FROM a JOIN b ON ak = bk;"
      "CREATE VIEW w AS SELECT bx FROM a, b WHERE bk = ak;");
  REQUIRE(planned.all<JoinNode>().size() == 1);
  CHECK(planned.all<JoinNode>().front().columns.size() == 2);
}

TEST_CASE("equal views have one root") {
  const Planned planned(
      "CREATE VIEW v AS SELECT ak, SUM(ax) FROM a WHERE az = 'x' GROUP BY ak;"
      "CREATE VIEW w AS SELECT t.ak, SUM(t.ax) AS s FROM a t WHERE t.az = 'x' GROUP BY 1;"
      "CREATE VIEW other AS SELECT ak, SUM(ax) FROM a WHERE az = 'y' GROUP BY ak;");
  CHECK(planned.plan.views[0].root == planned.plan.views[1].root);
  CHECK(planned.plan.views[0].root != planned.plan.views[2].root);
}

TEST_CASE("a view that several read is computed once, with the columns that any of them reads") {
  const Planned planned(
      "CREATE LOCAL VIEW g AS SELECT ak, MIN(ax) AS x, MAX(ax) AS y, COUNT(az) AS z FROM a GROUP "
      "BY ak;"
      "CREATE VIEW v AS SELECT x FROM g WHERE ak = 1;"
      "CREATE VIEW w AS SELECT y FROM g WHERE ak = 2;");
  REQUIRE(planned.all<AggregateNode>().size() == 1);
  CHECK(planned.all<AggregateNode>().front().calls.size() == 2);
  CHECK(planned.plan.views[0].root == nullptr);
}

TEST_CASE("joins that store the same rows by the same keys share an index") {
  const Planned planned(
      "CREATE VIEW v AS SELECT az FROM a JOIN b ON ak = bk AND ax = bx;"
      "CREATE VIEW w AS SELECT lk FROM log LEFT JOIN a ON ax = lx AND ak = ly;");
  CHECK(planned.all<JoinIndexNode>().size() == 1);
  CHECK(explain_plan(planned.program, planned.plan).ends_with(R"(
view v, key (az)
  inner join on ak = bk AND ax = bx
    state: every right row (bk, bx); unbounded
    #1 index by (ak, ax)
      state: every row (ak, ax, az); unbounded
      scan a (ak, ax, az)
    scan b (bk, bx)

view w, key (lk)
  left join on ly = ak AND lx = ax
    state: every left row (lk, lx, ly); unbounded
    scan log (lk, lx, ly)
    see #1
)"));
}

TEST_CASE("a join keeps an input to itself if it pads it, or if it differs or is small") {
  const auto indexes = [](const std::string& from, std::vector<double> expected_rows = {}) {
    return Planned(
               "CREATE VIEW v AS SELECT az FROM a JOIN b ON ak = bk;"
               "CREATE VIEW w AS SELECT cx FROM " +
                   from,
               {.expected_rows = std::move(expected_rows)})
        .all<JoinIndexNode>()
        .size();
  };
  CHECK(indexes("a JOIN c ON ak = ck") == 1);
  CHECK(indexes("a JOIN c ON ak = ck", {1e6}) == 1);
  CHECK(indexes("a JOIN c ON ak = ck", {100}) == 0);
  CHECK(indexes("a LEFT JOIN c ON ak = ck") == 0);
  CHECK(indexes("a JOIN c ON ax = ck") == 0);
  CHECK(indexes("a JOIN c ON ak = ck WHERE ax > 0") == 0);
  CHECK(indexes("a JOIN c ON ak IS NOT DISTINCT FROM ck") == 0);
}

TEST_CASE("a plan grows in proportion to a long chain of views") {
  constexpr size_t kViews = 1000;
  constexpr std::string_view kLinks[] = {
      "SELECT k + 1 AS k, x FROM v{0} WHERE x <> {0}",
      "SELECT k + k AS k, x * x AS x FROM v{0} WHERE k > {0}",
      "SELECT k, bx AS x FROM v{0} JOIN b ON k = bk WHERE k <> {0}",
      "SELECT l.k, r.x FROM v{0} l LEFT JOIN v{0} r ON l.x = r.k",
      "SELECT k, x FROM v{0} WHERE k <> {0} UNION SELECT bk, bx FROM b",
      "SELECT k, SUM(DISTINCT x) AS x FROM v{0} GROUP BY k HAVING k > {0}",
  };
  for (const std::string_view link : kLinks) {
    CAPTURE(link);
    std::string sql = "CREATE LOCAL VIEW v0 AS SELECT ak AS k, ax AS x FROM a;";
    for (size_t i = 1; i <= kViews; ++i) {
      sql += fmt::format("CREATE {} VIEW v{} AS {};", i < kViews ? "LOCAL" : "", i,
                         fmt::format(fmt::runtime(link), i - 1));
    }
    const Planned planned(sql);
    CHECK(planned.plan.nodes.size() < 6 * kViews);
    CHECK(planned.tree().size() < 2000 * kViews);
  }
}

}  // namespace
}  // namespace frun
