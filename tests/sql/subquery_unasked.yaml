# Subqueries, or parts of them, that read no outer column, and divide by a `d` of 0.
sql: |
  CREATE TABLE t (id INT NOT NULL, asks BOOLEAN);
  CREATE TABLE u (id INT NOT NULL, n INT, d INT);
  CREATE LOCAL VIEW stats AS SELECT SUM(n) AS total, COUNT(NULLIF(d, 0)) AS counted FROM u;
  CREATE VIEW in_value AS
    SELECT id, CASE WHEN asks THEN (SELECT n / d FROM u WHERE id = 1) END AS q FROM t;
  CREATE VIEW behind_and AS
    SELECT id FROM t WHERE (SELECT counted FROM stats) > 0 AND id < (SELECT total / counted FROM stats);
  CREATE VIEW in_aggregate AS SELECT id, IF(asks, (SELECT SUM(n / d) FROM u), 0) AS q FROM t;
  CREATE VIEW in_filter AS
    SELECT id, CASE WHEN asks THEN EXISTS (SELECT 1 FROM u WHERE n / d > 2) END AS q FROM t;
  CREATE VIEW in_members AS
    SELECT id, CASE WHEN asks THEN id + 2 IN (SELECT n / d FROM u) END AS q FROM t;
  CREATE VIEW in_join AS
    SELECT id, CASE WHEN asks THEN
      (SELECT COUNT(*) FROM u a JOIN u b ON a.id = b.id AND a.n / b.d > 1) END AS q FROM t;
  CREATE VIEW after_count AS
    SELECT id, CASE WHEN asks THEN
      (SELECT MAX(6 / c) FROM (SELECT COUNT(*) AS c FROM u WHERE n / d > 0)) END AS q FROM t;
  CREATE VIEW below_limit AS
    SELECT id, COALESCE(IF(asks, NULL, 0), (SELECT n / d FROM u ORDER BY id LIMIT 1)) AS q FROM t;
  CREATE VIEW partly_correlated AS
    SELECT id, CASE WHEN asks THEN
      (SELECT MAX(n) FROM u WHERE n / d > 1 AND u.id = t.id) END AS q FROM t;
  CREATE VIEW in_two_branches AS
    SELECT id, CASE WHEN asks AND id = 1 THEN (SELECT MAX(n / d) FROM u)
                    WHEN asks THEN -(SELECT MAX(n / d) FROM u) END AS q FROM t;
  CREATE VIEW within_subquery AS
    SELECT id, (SELECT MAX(CASE WHEN t.asks THEN (SELECT MIN(n / d) FROM u) END) FROM u) AS q FROM t;
  CREATE VIEW too_many_rows AS
    SELECT id, CASE WHEN id < 0 THEN (SELECT MAX(n) FROM u WHERE d > (SELECT id FROM t)) END AS q FROM t;
  CREATE VIEW constant_of_no_row AS SELECT id, (SELECT 1 / 0 FROM u WHERE id < 0) AS q FROM t;
tests:
  - name: they raise no error while no row asks, and give their value once one does
    steps:
      - insert: {t: [[1, false], [2, null]], u: [[1, 6, 0]]}
        contents: &unasked
          in_value: [[1, null], [2, null]]
          behind_and: []
          in_aggregate: [[1, 0], [2, 0]]
          in_filter: [[1, null], [2, null]]
          in_members: [[1, null], [2, null]]
          in_join: [[1, null], [2, null]]
          after_count: [[1, null], [2, null]]
          below_limit: [[1, 0], [2, 0]]
          partly_correlated: [[1, null], [2, null]]
          in_two_branches: [[1, null], [2, null]]
          within_subquery: [[1, null], [2, null]]
          too_many_rows: [[1, null], [2, null]]
          constant_of_no_row: [[1, null], [2, null]]
      - delete: {t: [[1, false], [2, null]], u: [[1, 6, 0]]}
        insert: {t: [[1, true], [2, true]], u: [[1, 6, 2], [2, 4, 4]]}
        contents:
          in_value: [[1, 3], [2, 3]]
          behind_and: [[1], [2]]
          in_aggregate: [[1, 4], [2, 4]]
          in_filter: [[1, true], [2, true]]
          in_members: [[1, true], [2, false]]
          in_join: [[1, 1], [2, 1]]
          after_count: [[1, 3], [2, 3]]
          below_limit: [[1, 3], [2, 3]]
          partly_correlated: [[1, 6], [2, null]]
          in_two_branches: [[1, 3], [2, -3]]
          within_subquery: [[1, 1], [2, 1]]
      - delete: {t: [[1, true], [2, true]], u: [[1, 6, 2], [2, 4, 4]]}
        insert: {t: [[1, false], [2, null]], u: [[1, 6, 0]]}
        contents: *unasked
  - name: the error comes with the first row that asks
    steps:
      - insert: {t: [[1, false]], u: [[2, 6, 0]]}
        contents: {in_aggregate: [[1, 0]]}
      - insert: {t: [[2, true]]}
        error: division by zero
  - name: a value that is computed for the asking row still needs a single row
    steps:
      - insert: {t: [[1, true]], u: [[1, 6, 2], [1, 6, 3]]}
        error: more than one row
