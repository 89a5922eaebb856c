sql: |
  CREATE TABLE t (id INT PRIMARY KEY, x INT, name VARCHAR DEFAULT 'none');
  CREATE VIEW lateral_aliases AS SELECT id, id * 10 AS x, x + 1 AS y, y * 2 AS z FROM t;
  CREATE VIEW edited_star AS SELECT * EXCLUDE (name) REPLACE (-x AS x) FROM t;
  CREATE VIEW predicates AS
    SELECT id, x BETWEEN 3 AND 1 AS plain, x BETWEEN SYMMETRIC 3 AND 1 AS either,
           x NOT IN (1, NULL) AS not_in, x <=> NULL AS same, (x > 1) IS UNKNOWN AS unknown,
           name NOT LIKE 'a!%%' ESCAPE '!' AS unlike
    FROM t;
  CREATE VIEW choices AS
    SELECT CASE x WHEN 2 THEN 'two' WHEN NULL THEN 'null' END AS word,
           CASE WHEN x = 2 THEN 0 ELSE 10 / (x - 2) END AS guarded,
           TRY_CAST(name AS INT) AS number
    FROM t;
  CREATE VIEW shadowed AS
    WITH t (n) AS (SELECT id + 1 FROM t), u AS (WITH t AS (SELECT n * 2 AS n FROM t) TABLE t)
    SELECT s.m FROM (SELECT n FROM u) AS s (m);
  CREATE VIEW constants AS
    SELECT 'it''s' AS quote, DATE '2024-01-31' + INTERVAL '1' MONTH AS later,
           TIMESTAMP '2024-01-01 00:00:00' + INTERVAL '1 02:03' DAY TO MINUTE AS moment,
           TIMESTAMPDIFF(DAY, DATE '2024-01-01', DATE '2024-03-01') AS days, '7'::INT + 1 AS eight;
  CREATE VIEW computed_interval AS SELECT DATE '2024-01-01' + INTERVAL x WEEKS AS day FROM t;
tests:
  - name: a query without FROM has its row before any input
    steps:
      - contents: {constants: [["it's", 2024-02-29, "2024-01-02 02:03:00", 60, 8]]}
  - name: names, predicates and choices, with NULLs
    steps:
      - insert: {t: [[1, 2, "a%b"], [2, null, "12"], {id: 3, x: 1}]}
        contents:
          # The column x hides the alias x.
          lateral_aliases: [[1, 10, 3, 6], [2, 20, null, null], [3, 30, 2, 4]]
          edited_star: [[1, -2], [2, null], [3, -1]]
          predicates:
            - [1, false, true, null, false, false, false]
            - [2, null, null, null, true, true, true]
            - [3, false, true, false, false, false, true]
          choices: [[two, 0, null], [null, null, 12], [null, -10, null]]
          shadowed: [[4], [6], [8]]
          computed_interval: [[2024-01-15], [null], [2024-01-08]]
      - delete: {t: [[1, 2, "a%b"]]}
        changes: {shadowed: {delete: [[4]]}, edited_star: {delete: [[1, -2]]}, constants: {}}
