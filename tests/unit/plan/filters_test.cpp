#include "tests/unit/plan/planned.hpp"

namespace frun {
namespace {

TEST_CASE("filters merge, and pass projections") {
  CHECK(tree_of("SELECT k FROM (SELECT ak AS k, ax FROM a WHERE az = 'x') s WHERE ax > 1") == R"(
  project (ak AS k)
    filter ax > 1 AND az = 'x'
      scan a (ak, ax, az))");
}

TEST_CASE("a filter does not repeat a costly expression") {
  CHECK(tree_of("SELECT * FROM (SELECT ak, UPPER(az) AS u FROM a) s WHERE u = 'X' AND ak = 1") ==
        R"(
  filter u = 'X'
    project (ak, UPPER(az) AS u)
      filter ak = 1
        scan a (ak, az))");
}

TEST_CASE("filters reach every input of a set operation") {
  CHECK(tree_of("SELECT * FROM (SELECT ak FROM a EXCEPT (SELECT bk FROM b UNION ALL "
                "SELECT cx FROM c)) s WHERE ak > 1") == R"(
  except
    filter ak > 1
      scan a (ak)
    union all
      filter bk > 1
        scan b (bk)
      filter cx > 1
        scan c (cx))");
}

TEST_CASE("only conjuncts on keys pass an aggregate") {
  CHECK(tree_of("SELECT ak, COUNT(*) FROM a GROUP BY ak HAVING ak > 1 AND COUNT(*) > 2") == R"(
  filter count(*) > 2
    aggregate count(*) by (ak)
      filter ak > 1
        scan a (ak))");
}

TEST_CASE("a condition that never holds reads nothing") {
  CHECK(tree_of("SELECT COUNT(*) FROM a HAVING 1 = 0") == "\n  values (0 rows)");
  CHECK(tree_of("SELECT ak FROM a JOIN b ON NULL") == "\n  values (0 rows)");
}

TEST_CASE("comparisons with constants cross equalities") {
  CHECK(tree_of("SELECT ak FROM a JOIN b ON ak = bk JOIN c ON bk = cx WHERE ak = 7") == R"(
  inner join on bk = cx
    inner join on ak = bk
      filter ak = 7
        scan a (ak)
      filter bk = 7
        scan b (bk)
    filter cx = 7
      scan c (cx))");
}

TEST_CASE("what all branches of an OR have in common becomes a key or a filter") {
  CHECK(tree_of("SELECT ak FROM a, b WHERE (ak = bk AND az = 'x' AND ax = 1) "
                "OR (bx = 2 AND ak = bk AND az = 'x')") == R"(
  inner join on ak = bk where ax = 1 OR bx = 2
    project (ak, ax)
      filter az = 'x'
        scan a (ak, ax, az)
    scan b (bk, bx))");
}

TEST_CASE("what an OR implies for one input is tested there too") {
  CHECK(tree_of("SELECT ak FROM a JOIN b ON ak = bk "
                "WHERE (ax = 1 AND bx = 2) OR (ax = 2 AND bx = 1)") == R"(
  inner join on ak = bk where (ax = 1 AND bx = 2) OR (ax = 2 AND bx = 1)
    filter ax = 1 OR ax = 2
      scan a (ak, ax)
    filter bx = 2 OR bx = 1
      scan b (bk, bx))");
}

TEST_CASE("an outer join lets through only what cannot change its padding") {
  CHECK(tree_of("SELECT ak, bk FROM a LEFT JOIN b ON ak = bk AND ax = 1 AND bk <> 2 "
                "WHERE ak > 0 AND bk IS NULL") == R"(
  filter bk IS NULL
    left join on ak = bk where ax = 1
      filter ak > 0
        scan a (ak, ax)
      filter bk <> 2 AND bk > 0
        scan b (bk))");
}

TEST_CASE("a conjunct that can fail stays above its guards") {
  CHECK(tree_of("SELECT ak FROM a JOIN b ON ak = bk WHERE 1 / ax > 0") == R"(
  inner join on ak = bk where (1 / ax) > 0
    scan a (ak, ax)
    scan b (bk))");
  CHECK(tree_of("SELECT ak FROM a GROUP BY ak HAVING 1 / ak > 0 AND COUNT(*) > 2") == R"(
  project (ak)
    filter count(*) > 2 AND (1 / ak) > 0
      aggregate count(*) by (ak)
        scan a (ak))");
}

}  // namespace
}  // namespace frun
