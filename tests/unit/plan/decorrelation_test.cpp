#include <fmt/core.h>

#include "tests/unit/plan/planned.hpp"

namespace frun {
namespace {

TEST_CASE("a subquery that only equates outer columns with its own is computed on its own") {
  CHECK(tree_of("SELECT (SELECT COUNT(*) FROM b WHERE bk = ak) AS n FROM a") == R"(
  project (COALESCE(count(*), 0) AS n)
    left join on ak = bk
      scan a (ak)
      aggregate count(*) by (bk)
        scan b (bk))");
  CHECK(tree_of("SELECT ak, bx FROM a, LATERAL "
                "(SELECT bx FROM b WHERE bk = ak ORDER BY bx NULLS LAST LIMIT 2) t") == R"(
  inner join on ak = bk
    scan a (ak)
    top 2 by (bk) in order of (bx NULLS LAST)
      scan b (bk, bx))");
}

TEST_CASE("any other subquery is computed for the different outer values") {
  CHECK(tree_of("SELECT (SELECT MAX(bx) FROM b WHERE bk < ak) AS n FROM a") == R"(
  left join on ak <=> ak
    scan a (ak)
    aggregate max(bx) by (ak)
      inner join of all pairs where bk < ak
        distinct
          scan a (ak)
        scan b (bk, bx))");
}

TEST_CASE("the subqueries of one query share their outer values") {
  const auto planned = Planned::query(
      "SELECT (SELECT MAX(bx) FROM b WHERE bk < ak), (SELECT MIN(cx) FROM c WHERE ck > ak) FROM a");
  CHECK(planned.all<SetNode>().size() == 1);
}

TEST_CASE("a subquery that looks up a primary key groups nothing") {
  const auto planned = Planned::query("SELECT (SELECT pz FROM p WHERE pk = ak) FROM a");
  CHECK(planned.all<JoinNode>().size() == 1);
  CHECK(planned.all<AggregateNode>().empty());
}

TEST_CASE("a subquery whose value nothing reads is dropped") {
  CHECK(tree_of("SELECT ak FROM (SELECT ak, (SELECT MAX(bx) FROM b WHERE bk < ak) FROM a) s") ==
        "\n  scan a (ak)");
}

TEST_CASE("a nested subquery is keyed only by the columns that it reads") {
  constexpr size_t kDepth = 12;
  std::string condition = "TRUE";
  for (size_t i = kDepth; i > 0; --i) {
    condition = fmt::format("EXISTS (SELECT * FROM a t{0} WHERE t{0}.ak < t{1}.ax AND {2})", i,
                            i - 1, condition);
  }
  const auto planned = Planned::query("SELECT ak FROM a t0 WHERE " + condition);
  CHECK(planned.all<JoinNode>().size() <= 3 * kDepth);
  for (const JoinNode& join : planned.all<JoinNode>()) CHECK(join.keys.size() <= 1);
}

TEST_CASE("only a subquery in a branch that can meet a bad value stores its rows") {
  const auto joins = [](std::string_view value) {
    return Planned::query(fmt::format("SELECT {} FROM a", value)).all<JoinNode>().size();
  };
  CHECK(joins("IF(ak > 0, (SELECT SUM(bx / bk) FROM b), 0)") == 2);
  CHECK(joins("IF(ak > 0, (SELECT SUM(bx * bk / 100) FROM b), 0)") == 1);
  CHECK(joins("IF(ak > 0, (SELECT SUM(bx) / COUNT(*) FROM b), 0)") == 1);
  CHECK(joins("IF((SELECT SUM(bx / bk) FROM b) > 0, ak, 0)") == 1);
}

TEST_CASE("a bound on a rank makes a top-N") {
  const auto bounded = [](std::string_view condition) {
    return Planned::query(fmt::format(
        "SELECT * FROM (SELECT ak, RANK() OVER (PARTITION BY az ORDER BY ax) AS n FROM a) WHERE {}",
        condition));
  };
  const auto check = [&](std::string_view condition, uint64_t offset, uint64_t limit) {
    CAPTURE(condition);
    const auto tops = bounded(condition).all<TopNNode>();
    REQUIRE(tops.size() == 1);
    CHECK(tops[0].offset == offset);
    CHECK(tops[0].limit == limit);
  };
  check("n = 1", 0, 1);
  check("3 > n AND ak = 7", 0, 2);
  check("n BETWEEN 2 AND 4", 1, 3);
  check("CAST(n AS INT) <= 3", 0, 3);
  check("n IN (1, 4)", 0, 4);
  CHECK(bounded("n IN (1, 4)").all<FilterNode>().size() == 1);
  CHECK(bounded("n < 1").all<ScanNode>().empty());
  CHECK(bounded("n > 1").all<TopNNode>().empty());
  CHECK(bounded("n <= ak").all<TopNNode>().empty());
}

}  // namespace
}  // namespace frun
