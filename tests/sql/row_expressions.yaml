sql: |
  SET ENFORCE_POSITIVE_INPUTS = ON;
  CREATE TABLE t (a INT, b INT, p ROW(x INT NULL, tags INT ARRAY NULL));
  CREATE VIEW compared AS
    SELECT /*+ broadcast(t) */ (a, b) = (1, 2) AS eq, (a, b) <> (2, 2) AS ne,
           (a, b) IN ((1, 2), (3, 4)) AS member, (a, b) <=> (1, NULL) AS same, (a, b) < (1, 0) AS lt
    FROM t;
  CREATE VIEW fields AS SELECT p.x, t.p.tags[1] AS first, (SELECT p.x + 1) AS next FROM t;
  CREATE VIEW spread AS SELECT p.* EXCLUDE (tags), ROW(t.* EXCLUDE (p), 0)[2] AS b FROM t;
  CREATE VIEW named AS SELECT ROW(a AS first, b).first, p.tags[SAFE_OFFSET(1)] AS second FROM t;
  CREATE VIEW lambdas AS
    SELECT TRANSFORM(p.tags, a -> a + b) AS shifted,
           ARRAY_EXISTS(p.tags, x -> ARRAY_EXISTS(ARRAY[a, 9], y -> y = x)) AS found
    FROM t;
  CREATE VIEW lambda_over_groups AS
    SELECT TRANSFORM(ARRAY[a], x -> x + SUM(b) + a) AS xs FROM t GROUP BY a;
  CREATE VIEW listed AS SELECT CASE b WHEN 1, 2 THEN 'small' ELSE 'other' END AS size FROM t;
  CREATE VIEW times AS
    SELECT (DATE '2020-06-21', INTERVAL 2 DAYS) OVERLAPS (DATE '2020-06-22', DATE '2020-06-24') AS o,
           (DATE '2020-06-21', DATE '2020-06-22') CONTAINS DATE '2020-06-23' AS c,
           TIMESTAMP '2024-01-01 12:00:00' AT TIME ZONE 'Europe/Oslo' AT TIME ZONE 'UTC' AS utc;
  CREATE VIEW literal AS SELECT UNKNOWN AND FALSE AS f, UNKNOWN OR FALSE AS n;
tests:
  - name: rows, fields and lambdas, with NULLs
    steps:
      - insert: {t: [[1, 2, {x: 5, tags: [1, 4]}], [1, null, null]]}
        contents:
          compared: [[true, true, true, false, false], [null, true, null, true, true]]
          fields: [[5, 1, 6], [null, null, null]]
          spread: [[5, 2], [null, null]]
          named: [[1, 4], [1, null]]
          lambdas: [[[3, 6], true], [null, null]]
          lambda_over_groups: [[[4]]]
          listed: [[small], [other]]
          literal: [[false, null]]
          times: [[true, false, "2024-01-01 11:00:00"]]
      - delete: {t: [[1, 2, {x: 5, tags: [1, 4]}]]}
        contents: {fields: [[null, null, null]], lambda_over_groups: [[[null]]]}
