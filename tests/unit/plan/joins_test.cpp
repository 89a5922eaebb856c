#include <fmt/core.h>

#include "tests/unit/plan/planned.hpp"

namespace frun {
namespace {

JoinKind lowest_join_kind(const std::string& query) {
  return Planned::query(query).all<JoinNode>().front().kind;
}

TEST_CASE("a condition that rejects NULLs stops a join from padding") {
  const std::string full = "SELECT ak FROM a FULL JOIN b ON ak = bk ";
  CHECK(lowest_join_kind(full + "WHERE ax > 0") == JoinKind::Left);
  CHECK(lowest_join_kind(full + "WHERE bx + 1 IN (1, 2)") == JoinKind::Right);
  CHECK(lowest_join_kind(full + "WHERE ax < bx") == JoinKind::Inner);
  CHECK(lowest_join_kind(full + "WHERE bx IS NOT NULL OR bx > ax") == JoinKind::Right);
  CHECK(lowest_join_kind(full + "JOIN c ON cx = bx") == JoinKind::Right);
  CHECK(lowest_join_kind(full + "GROUP BY ak HAVING ak > 0") == JoinKind::Left);

  CHECK(lowest_join_kind(full + "WHERE ax > 0 OR bx > 0") == JoinKind::Full);
  CHECK(lowest_join_kind(full + "WHERE COALESCE(ax, 1) > 0") == JoinKind::Full);
  CHECK(lowest_join_kind(full + "WHERE (ax > 0) IS NOT TRUE") == JoinKind::Full);
  CHECK(lowest_join_kind(full + "LEFT JOIN c ON cx = bx") == JoinKind::Full);
}

TEST_CASE("joins follow the join graph, and a cross product comes last") {
  CHECK(tree_of("SELECT ak FROM a, log, c, b WHERE ak = bk AND bx = ck") == R"(
  inner join of all pairs
    inner join on bx = ck
      inner join on ak = bk
        scan a (ak)
        scan b (bk, bx)
      scan c (ck)
    scan log ())");
}

TEST_CASE("a join on a unique key comes before one that multiplies rows") {
  CHECK(tree_of("SELECT ak FROM a, b, p WHERE ax = bx AND ak = pk") == R"(
  inner join on ax = bx
    inner join on ak = pk
      scan a (ak, ax)
      scan p (pk)
    scan b (bx))");
}

TEST_CASE("where sizes are known, the join with the smallest result comes first") {
  const std::string query = "SELECT ak FROM a, b, c WHERE ak = bk AND bx = cx AND ck = 1";
  CHECK(Planned::query(query, {.expected_rows = {1e6, 1e4, 100}}).tree() == R"(
  inner join on ak = bk
    scan a (ak)
    inner join on bx = cx
      scan b (bk, bx)
      project (cx)
        filter ck = 1
          scan c (ck, cx))");
}

TEST_CASE("a left join on a unique key is dropped if none of its columns is read") {
  CHECK(tree_of("SELECT ax FROM a LEFT JOIN p ON ak = pk") == "\n  scan a (ax)");
  CHECK(Planned::query("SELECT ax FROM a LEFT JOIN p ON ak = px").all<JoinNode>().size() == 1);
}

TEST_CASE("a shuffled chain of 64 tables has a key at every join") {
  constexpr int kTables = 64;
  std::string from = "p t0";
  std::string where = "t0.px = 1";
  for (int i = 1; i < kTables; ++i) {
    from += fmt::format(", p t{}", i * 27 % kTables);
    where += fmt::format(" AND t{}.px = t{}.pk", i, i - 1);
  }
  const auto joins =
      Planned::query("SELECT t9.pz FROM " + from + " WHERE " + where).all<JoinNode>();
  CHECK(joins.size() == kTables - 1);
  for (const JoinNode& join : joins) {
    CHECK(join.keys.size() == 1);
    CHECK(join.columns.size() <= 2);
  }
}

TEST_CASE("keys are computed below the join") {
  CHECK(tree_of("SELECT ak FROM a JOIN b ON bx IS NOT DISTINCT FROM ax AND UPPER(az) = bz") == R"(
  inner join on ax <=> bx AND UPPER(az) = bz
    project (ak, ax, UPPER(az))
      scan a (ak, ax, az)
    scan b (bx, bz))");
}

TEST_CASE("numbers that no one type holds still make a key") {
  const auto planned = Planned::query(
      "SELECT ak FROM a JOIN b ON CAST(ak AS DECIMAL(38, 0)) = CAST(bk AS DECIMAL(20, 2))");
  CHECK(planned.all<JoinNode>().front().keys.size() == 1);
}

TEST_CASE("an equality that can fail is a key only where there is no other") {
  CHECK(tree_of("SELECT ak FROM a JOIN b ON 1 / ax = bx AND ak = bk") == R"(
  inner join on ak = bk where (1 / ax) = bx
    scan a (ak, ax)
    scan b (bk, bx))");
  CHECK(tree_of("SELECT ax FROM a LEFT JOIN b ON 1 / ax = bx AND ax <> 0") == R"(
  left join on expr$3 = bx where ax <> 0
    project (ax, CASE WHEN (ax <> 0) IS TRUE THEN 1 / ax ELSE NULL END AS expr$3)
      scan a (ax)
    scan b (bx))");
}

}  // namespace
}  // namespace frun
