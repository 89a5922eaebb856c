sql: |
  CREATE TABLE t (id INT NOT NULL, d INT);
  CREATE TABLE u (id INT NOT NULL, n INT);
  CREATE TABLE asks (id INT NOT NULL);
  CREATE VIEW by_case AS
    SELECT id, CASE WHEN d <> 0 THEN (SELECT SUM(n / d) FROM u WHERE u.id = t.id) END AS q FROM t;
  CREATE VIEW by_two_cases AS
    SELECT id, CASE WHEN d > 0 THEN (SELECT MAX(n / d) FROM u)
                    WHEN d < 0 THEN -(SELECT MAX(n / d) FROM u) END AS q FROM t;
  CREATE VIEW by_coalesce AS
    SELECT id, COALESCE(NULLIF(1 - ABS(SIGN(d)), 0), (SELECT MIN(n / d) FROM u)) AS q FROM t;
  CREATE VIEW by_or AS SELECT id FROM t WHERE d = 0 OR EXISTS (SELECT 1 FROM u WHERE n / d > 2);
  CREATE VIEW by_and AS SELECT id FROM t WHERE EXISTS (SELECT 1 FROM u WHERE n / d > 2) AND d <> 0;
  CREATE VIEW by_subquery AS SELECT id FROM t WHERE id IN (SELECT id FROM u WHERE n = 6) AND 6 / d = 3;
  CREATE VIEW by_filter AS
    SELECT SUM((SELECT MAX(n / d) FROM u)) FILTER (WHERE d <> 0) AS s FROM t;
  CREATE VIEW guarded_operand AS
    SELECT id, CASE WHEN d <> 0 THEN 12 / d IN (SELECT n FROM u) END AS found FROM t;
  CREATE VIEW many_rows_unasked AS SELECT id, CASE WHEN id < 0 THEN (SELECT n FROM u) END AS n FROM t;
  CREATE VIEW one_row AS SELECT (SELECT n FROM u WHERE u.id = asks.id) AS n FROM asks;
tests:
  - name: a subquery raises no error in a row that does not need it
    steps:
      - insert: {t: [[1, 2], [2, 0], [3, -3]], u: [[1, 6], [2, 3], [2, 3]], asks: [[1], [7]]}
        contents:
          by_case: [[1, 3], [2, null], [3, null]]
          by_two_cases: [[1, 3], [2, null], [3, 1]]
          by_coalesce: [[1, 1], [2, 1], [3, -2]]
          by_or: [[1], [2]]
          by_and: [[1]]
          by_subquery: [[1]]
          by_filter: [[2]]
          guarded_operand: [[1, true], [2, null], [3, false]]
          many_rows_unasked: [[1, null], [2, null], [3, null]]
          one_row: [[6], [null]]
      - delete: {u: [[1, 6]]}
        contents: {by_or: [[2]], by_filter: [[0]], one_row: [[null], [null]]}
  - name: two rows are no value, even if they are equal
    steps:
      - insert: {u: [[2, 3], [2, 3]]}
        contents: {one_row: []}
      - insert: {asks: [[2]]}
        error: more than one row
