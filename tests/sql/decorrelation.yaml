# What SQLite, the oracle of tests/e2e/test_decorrelation.py, cannot run or does not refuse.
sql: |
  CREATE TABLE o (k INT, xs INT ARRAY);
  CREATE TABLE t (k INT, x INT);
  CREATE VIEW padded_constant AS
  SELECT o.k, s.own, s.one FROM o
  LEFT JOIN LATERAL (SELECT o.k AS own, 1 AS one FROM t WHERE t.k = o.k AND x > 1) s ON TRUE;
  CREATE VIEW counted AS
  SELECT o.k, n FROM o
  LEFT JOIN LATERAL (SELECT COUNT(*) AS n FROM t WHERE t.k = o.k) s ON n < 2;
  CREATE VIEW largest_element AS
  SELECT k, (SELECT MAX(e) FROM UNNEST(xs) AS u (e) WHERE e NOT IN (SELECT x FROM t)) FROM o;
  CREATE VIEW first_known AS
  SELECT o.k, e FROM o, LATERAL (
    SELECT e FROM UNNEST(o.xs) AS u (e) JOIN t ON x = e ORDER BY e LIMIT 1) s;
  CREATE VIEW leftovers AS
  SELECT o.k, e FROM o, LATERAL (
    SELECT e FROM UNNEST(o.xs) AS u (e) EXCEPT ALL SELECT x FROM t WHERE t.k = o.k) s;
  CREATE VIEW asked_only AS
  SELECT k, (SELECT SUM(12 / x) FROM t WHERE t.k = o.k) FROM o;
  CREATE VIEW asked_only_nested AS
  SELECT k FROM o WHERE EXISTS (
    SELECT * FROM t WHERE t.k = o.k AND 5 < (SELECT MAX(12 / t.x + u.k) FROM t u));
tests:
  - name: lateral queries follow both tables, and rows that nothing asks for cannot fail
    steps:
      - insert:
          o: [[1, [2, 2, 5]], [2, []], [null, [1]]]
          t: [[1, 1], [1, 2], [null, 3], [9, 0]]
        contents:
          padded_constant: [[1, 1, 1], [2, null, null], [null, null, null]]
          counted: [[1, null], [2, 0], [null, 0]]
          largest_element: [[1, 5], [2, null], [null, null]]
          first_known: [[1, 2], [null, 1]]
          leftovers: [[1, 2], [1, 5], [null, 1]]
          asked_only: [[1, 18], [2, null], [null, null]]
          asked_only_nested: [[1]]
      - delete: {t: [[1, 1], [1, 2]]}
        insert: {t: [[2, 5]]}
        contents:
          padded_constant: [[1, null, null], [2, 2, 1], [null, null, null]]
          counted: [[1, 0], [2, 1], [null, 0]]
          largest_element: [[1, 2], [2, null], [null, 1]]
          first_known: [[1, 5]]
          leftovers: [[1, 2], [1, 2], [1, 5], [null, 1]]
          asked_only: [[1, null], [2, 2], [null, null]]
          asked_only_nested: [[2]]
