sql: |
  CREATE TABLE t (id INT NOT NULL, a INT, b INT);
  CREATE TABLE u (id INT NOT NULL, a INT, c INT);
  CREATE VIEW scalar AS SELECT id, (SELECT c FROM u WHERE u.id = t.id + 1) AS c FROM t;
  CREATE VIEW counted AS SELECT id, (SELECT COUNT(*) + t.id FROM u WHERE u.a = t.a) AS n FROM t;
  CREATE VIEW unequal AS SELECT id, (SELECT SUM(c) FROM u WHERE u.a > t.a) AS s FROM t;
  CREATE VIEW uncorrelated AS SELECT id FROM t WHERE b > (SELECT MIN(c) * 2 FROM u);
  CREATE VIEW sole_argument AS SELECT ABS(SELECT -MAX(c) FROM u) AS c;
  CREATE VIEW present AS
    SELECT id FROM t WHERE EXISTS (SELECT * FROM u WHERE u.a = t.a AND u.id <> t.id);
  CREATE VIEW absent AS SELECT id FROM t WHERE NOT EXISTS (SELECT * FROM u WHERE u.a = t.a);
  CREATE VIEW member AS SELECT id FROM t WHERE a IN (SELECT a FROM u);
  CREATE VIEW not_member AS SELECT id FROM t WHERE a NOT IN (SELECT a FROM u);
  CREATE VIEW marks AS
    SELECT id, a IN (SELECT a FROM u) AS x, id NOT IN (SELECT id + 3 FROM u) AS y, b IN (SELECT c
      FROM u WHERE u.id >= t.id) AS z FROM t;
  CREATE VIEW converted AS
    SELECT id FROM t WHERE CAST(a AS REAL) IN (SELECT CAST(a AS BIGINT) FROM u);
  CREATE VIEW quantified AS
    SELECT id, a < ANY (SELECT a FROM u) AS lt, a >= ALL (SELECT a FROM u) AS ge, a <> ANY (SELECT a
      FROM u WHERE id < 3) AS ne, b = ALL (SELECT c FROM u WHERE u.id = t.id) AS eq FROM t;
  CREATE VIEW null_safe AS SELECT id FROM t WHERE a <=> ANY (SELECT a FROM u);
  CREATE VIEW pairs AS SELECT id, (a, b) IN (SELECT a, c FROM u) AS x FROM t;
  CREATE VIEW two_levels AS
    SELECT id FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.a = t.a AND c >= (SELECT MAX(c) FROM u AS
      w WHERE w.id <= t.id));
  CREATE VIEW in_derived AS
    SELECT id, (SELECT MAX(x) FROM (SELECT c + t.b AS x FROM u UNION ALL SELECT t.id) AS s) AS m
      FROM t;
  CREATE VIEW in_with AS
    SELECT id, (WITH w AS (SELECT c FROM u WHERE u.a = t.a) SELECT COUNT(*) FROM w WHERE c IN
      (SELECT MAX(c) FROM w)) AS n FROM t;
  CREATE VIEW in_values AS
    SELECT id, (SELECT MAX(x) FROM (VALUES (t.a), (t.b), (2)) AS s (x)) AS m FROM t;
  CREATE VIEW limited AS
    SELECT id, (SELECT c FROM u WHERE u.a <= t.a ORDER BY c DESC LIMIT 1) AS c FROM t;
  CREATE VIEW over_groups AS
    SELECT a, (SELECT COUNT(*) FROM u WHERE u.a = t.a) AS n FROM t GROUP BY a HAVING SUM(b) >= ALL
      (SELECT c FROM u WHERE u.a = t.a);
  CREATE VIEW outer_aggregate AS
    SELECT a, (SELECT COUNT(*) FROM u WHERE c < SUM(t.b)) AS n, (SELECT MAX(t.id)) AS m FROM t GROUP
      BY a;
  CREATE VIEW in_aggregate AS
    SELECT SUM((SELECT MAX(c) FROM u WHERE u.a = t.a)) AS s, COUNT(*) FILTER (WHERE a IN (SELECT a
      FROM u)) AS n FROM t;
  CREATE VIEW as_key AS
    SELECT (SELECT MAX(c) FROM u WHERE u.a = t.a) AS k, COUNT(*) AS n FROM t GROUP BY (SELECT MAX(c)
      FROM u WHERE u.a = t.a);
  CREATE VIEW in_order AS
    SELECT id FROM t ORDER BY (SELECT MAX(c) FROM u WHERE u.a = t.a) DESC, id LIMIT 2;
  CREATE VIEW by_alias AS SELECT id + 1 AS next, (SELECT c FROM u WHERE u.id = next) AS c FROM t;
  CREATE VIEW in_inner_join AS
    SELECT t.id, u.id AS other FROM t JOIN u ON t.a = u.a AND c = (SELECT MAX(c) FROM u AS w WHERE
      w.a = t.a);
  CREATE VIEW in_full_join AS
    SELECT t.id, u.id AS other FROM t FULL JOIN u ON t.a = u.a AND EXISTS (SELECT 1 FROM u AS w
      WHERE w.id = t.id + u.id);
  CREATE VIEW in_outer_condition AS
    SELECT id, (SELECT COUNT(w.id) FROM u LEFT JOIN u AS w ON w.id = u.id AND w.a = t.a) AS n FROM
      t;
  CREATE VIEW outer_star AS
    SELECT s.* FROM t, LATERAL (SELECT * FROM (SELECT t.* EXCLUDE (b)) AS r) AS s;
  CREATE VIEW nested_joins AS
    SELECT t.id, w.c FROM t LEFT JOIN u JOIN u AS w ON w.id = u.id + 1 ON u.a = t.a;
  CREATE VIEW in_recursion AS
    WITH RECURSIVE r (n) AS (SELECT id FROM t WHERE id < 3 UNION ALL SELECT n + (SELECT MIN(id) FROM
      u WHERE u.id <= n) FROM r WHERE EXISTS (SELECT 1 FROM u WHERE u.id > n)) SELECT n FROM r;
  CREATE VIEW sideways AS
    SELECT t.id, s.c FROM t, LATERAL (SELECT c FROM u WHERE u.a = t.a ORDER BY c LIMIT 1) AS s;
  CREATE VIEW applied AS
    SELECT t.id, s.x FROM t OUTER APPLY (SELECT c + t.id AS x FROM u WHERE u.a = t.a) AS s;
  CREATE VIEW sideways_left AS
    SELECT t.id, s.n FROM t LEFT JOIN LATERAL (SELECT COUNT(*) AS n FROM u WHERE u.a = t.a) AS s ON
      s.n IN (SELECT id FROM u);
tests:
  - name: before the subquery has rows, with them, and after deletes
    steps:
      - insert:
          t: [[1, 1, 10], [2, 2, null], [3, null, 30], [4, 1, 10], [5, 7, 0]]
        contents:
          scalar: [[1, null], [2, null], [3, null], [4, null], [5, null]]
          counted: [[1, 1], [2, 2], [3, 3], [4, 4], [5, 5]]
          unequal: [[1, null], [2, null], [3, null], [4, null], [5, null]]
          uncorrelated: []
          sole_argument: [[null]]
          present: []
          absent: [[1], [2], [3], [4], [5]]
          member: []
          not_member: [[1], [2], [3], [4], [5]]
          marks:
            - [1, false, true, false]
            - [2, false, true, false]
            - [3, false, true, false]
            - [4, false, true, false]
            - [5, false, true, false]
          converted: []
          quantified:
            - [1, false, true, false, true]
            - [2, false, true, false, true]
            - [3, false, true, false, true]
            - [4, false, true, false, true]
            - [5, false, true, false, true]
          null_safe: []
          pairs: [[1, false], [2, false], [3, false], [4, false], [5, false]]
          two_levels: []
          in_derived: [[1, 1], [2, 2], [3, 3], [4, 4], [5, 5]]
          in_with: [[1, 0], [2, 0], [3, 0], [4, 0], [5, 0]]
          in_values: [[1, 10], [2, 2], [3, 30], [4, 10], [5, 7]]
          limited: [[1, null], [2, null], [3, null], [4, null], [5, null]]
          over_groups: [[null, 0], [1, 0], [2, 0], [7, 0]]
          outer_aggregate: [[null, 0, 3], [1, 0, 4], [2, 0, 2], [7, 0, 5]]
          in_aggregate: [[null, 0]]
          as_key: [[null, 5]]
          in_order: [[1], [2]]
          by_alias: [[2, null], [3, null], [4, null], [5, null], [6, null]]
          in_inner_join: []
          in_full_join: [[1, null], [2, null], [3, null], [4, null], [5, null]]
          in_outer_condition: [[1, 0], [2, 0], [3, 0], [4, 0], [5, 0]]
          outer_star: [[1, 1], [2, 2], [3, null], [4, 1], [5, 7]]
          nested_joins: [[1, null], [2, null], [3, null], [4, null], [5, null]]
          in_recursion: [[1], [2]]
          sideways: []
          applied: [[1, null], [2, null], [3, null], [4, null], [5, null]]
          sideways_left: [[1, null], [2, null], [3, null], [4, null], [5, null]]
      - insert:
          u: [[1, 1, 10], [2, 1, 5], [3, 2, 30], [4, null, 10], [5, 9, null]]
        contents:
          scalar: [[1, 5], [2, 30], [3, 10], [4, null], [5, null]]
          counted: [[1, 3], [2, 3], [3, 3], [4, 6], [5, 5]]
          unequal: [[1, 30], [2, null], [3, null], [4, 30], [5, null]]
          uncorrelated: [[3]]
          sole_argument: [[30]]
          present: [[1], [2], [4]]
          absent: [[3], [5]]
          member: [[1], [2], [4]]
          not_member: []
          marks:
            - [1, true, true, true]
            - [2, true, true, null]
            - [3, null, true, true]
            - [4, true, false, true]
            - [5, null, false, null]
          converted: [[1], [2], [4]]
          quantified:
            - [1, true, false, false, true]
            - [2, true, false, true, null]
            - [3, null, null, null, true]
            - [4, true, false, false, true]
            - [5, true, false, true, null]
          null_safe: [[1], [2], [3], [4]]
          pairs: [[1, true], [2, null], [3, null], [4, true], [5, false]]
          two_levels: [[1], [2]]
          in_derived: [[1, 40], [2, 2], [3, 60], [4, 40], [5, 30]]
          in_with: [[1, 1], [2, 1], [3, 0], [4, 1], [5, 0]]
          in_values: [[1, 10], [2, 2], [3, 30], [4, 10], [5, 7]]
          limited: [[1, 10], [2, 30], [3, null], [4, 10], [5, 30]]
          over_groups: [[null, 0], [1, 2], [7, 0]]
          outer_aggregate: [[null, 3, 3], [1, 3, 4], [2, 0, 2], [7, 0, 5]]
          in_aggregate: [[50, 3]]
          as_key: [[null, 2], [10, 2], [30, 1]]
          in_order: [[1], [2]]
          by_alias: [[2, 5], [3, 30], [4, 10], [5, null], [6, null]]
          in_inner_join: [[1, 1], [2, 3], [4, 1]]
          in_full_join: [[null, 4], [null, 5], [1, 1], [1, 2], [2, 3], [3, null], [4, 1], [5, null]]
          in_outer_condition: [[1, 2], [2, 1], [3, 0], [4, 2], [5, 0]]
          outer_star: [[1, 1], [2, 2], [3, null], [4, 1], [5, 7]]
          nested_joins: [[1, 5], [1, 30], [2, 10], [3, null], [4, 5], [4, 30], [5, null]]
          in_recursion: [[1], [2], [2], [3], [3], [4], [4], [5], [5]]
          sideways: [[1, 5], [2, 30], [4, 5]]
          applied: [[1, 6], [1, 11], [2, 32], [3, null], [4, 9], [4, 14], [5, null]]
          sideways_left: [[1, 2], [2, 1], [3, null], [4, 2], [5, null]]
      - delete:
          t: [[1, 1, 10]]
          u: [[2, 1, 5], [4, null, 10]]
        contents:
          scalar: [[2, 30], [3, null], [4, null], [5, null]]
          counted: [[2, 3], [3, 3], [4, 5], [5, 5]]
          unequal: [[2, null], [3, null], [4, 30], [5, null]]
          uncorrelated: [[3]]
          sole_argument: [[30]]
          present: [[2], [4]]
          absent: [[3], [5]]
          member: [[2], [4]]
          not_member: [[5]]
          marks:
            - [2, true, true, null]
            - [3, null, true, true]
            - [4, true, false, null]
            - [5, false, true, null]
          converted: [[2], [4]]
          quantified:
            - [2, true, false, true, true]
            - [3, null, null, null, true]
            - [4, true, false, false, true]
            - [5, true, false, true, null]
          null_safe: [[2], [4]]
          pairs: [[2, null], [3, null], [4, true], [5, false]]
          two_levels: [[2]]
          in_derived: [[2, 2], [3, 60], [4, 40], [5, 30]]
          in_with: [[2, 1], [3, 0], [4, 1], [5, 0]]
          in_values: [[2, 2], [3, 30], [4, 10], [5, 7]]
          limited: [[2, 30], [3, null], [4, 10], [5, 30]]
          over_groups: [[null, 0], [1, 1], [7, 0]]
          outer_aggregate: [[null, 1, 3], [1, 0, 4], [2, 0, 2], [7, 0, 5]]
          in_aggregate: [[40, 2]]
          as_key: [[null, 2], [10, 1], [30, 1]]
          in_order: [[2], [4]]
          by_alias: [[3, 30], [4, null], [5, null], [6, null]]
          in_inner_join: [[2, 3], [4, 1]]
          in_full_join: [[null, 5], [2, 3], [3, null], [4, 1], [5, null]]
          in_outer_condition: [[2, 1], [3, 0], [4, 1], [5, 0]]
          outer_star: [[2, 2], [3, null], [4, 1], [5, 7]]
          nested_joins: [[2, null], [3, null], [4, null], [5, null]]
          in_recursion: [[2], [3], [4], [5]]
          sideways: [[2, 30], [4, 10]]
          applied: [[2, 32], [3, null], [4, 14], [5, null]]
          sideways_left: [[2, 1], [3, null], [4, 1], [5, null]]
