#include "tests/unit/plan/planned.hpp"

namespace frun {
namespace {

TEST_CASE("DISTINCT is dropped where it changes nothing") {
  CHECK(tree_of("SELECT DISTINCT pk, px FROM p") == "\n  scan p (pk, px)");
  CHECK(tree_of("SELECT MAX(DISTINCT px), COUNT(DISTINCT pk) FROM p") == R"(
  aggregate max(px), count(pk)
    scan p (px, pk))");
  CHECK(Planned::query("SELECT ak FROM a UNION SELECT bk FROM b UNION SELECT cx FROM c")
            .all<SetNode>()
            .size() == 1);
}

TEST_CASE("DISTINCT calls on one argument share one grouping") {
  CHECK(tree_of("SELECT ak, COUNT(DISTINCT ax), SUM(DISTINCT ax) FROM a GROUP BY ak") == R"(
  aggregate count(ax), sum(ax) by (ak)
    aggregate by (ak, ax)
      scan a (ak, ax))");
}

TEST_CASE("each argument of DISTINCT calls has a branch, and so have the plain calls") {
  CHECK(tree_of("SELECT COUNT(*), COUNT(DISTINCT ak), COUNT(DISTINCT ax), "
                "COUNT(DISTINCT ax) FILTER (WHERE ak > 0) FROM a") == R"(
  aggregate count(*) FILTER counted, count(ak), count(ax), count(ax) FILTER bool_or(ak > 0)
    union all
      project (ak, NULL AS ax, NULL AS bool_or(ak > 0), NULL AS counted)
        aggregate by (ak)
          project (ak)
            #1 project (ak, ax, ak > 0)
              scan a (ak, ax)
      project (NULL AS ak, ax, bool_or(ak > 0), NULL AS counted)
        aggregate bool_or(ak > 0) by (ax)
          project (ax, ak > 0)
            see #1
      project (NULL AS ak, NULL AS ax, NULL AS bool_or(ak > 0), TRUE AS counted)
        see #1)");
}

TEST_CASE("beside DISTINCT calls, MAX of an append-only table still keeps one value") {
  const auto planned = Planned::query(
      "SELECT lk, MAX(ly), COUNT(DISTINCT lx) FILTER (WHERE ly > 0) FROM log GROUP BY lk");
  const Node& plain = *planned.view().root->inputs[0]->inputs[1]->inputs[0];
  CHECK(std::get<AggregateNode>(plain.op).calls.at(0).function.name == "max");
  CHECK(plain.inputs[0]->properties.append_only);
}

TEST_CASE("calls that nothing reads are dropped, with their branches") {
  CHECK(tree_of("SELECT ak, n FROM (SELECT ak, COUNT(*) AS n, COUNT(DISTINCT az) AS d "
                "FROM a GROUP BY ak) s") == R"(
  aggregate count(*) by (ak)
    scan a (ak))");
  CHECK(tree_of("SELECT 1 AS one FROM (SELECT COUNT(*) FROM a) s") == R"(
  project (1 AS one)
    values (1 row))");
}

TEST_CASE("equal calls are computed once") {
  const auto planned = Planned::query(
      "SELECT SUM(x + 1) AS s, SUM(y + 1) AS t FROM (SELECT ax AS x, ax AS y FROM a) s");
  CHECK(planned.all<AggregateNode>().front().calls.size() == 1);
  CHECK(planned.view().root->schema.size() == 2);
}

}  // namespace
}  // namespace frun
