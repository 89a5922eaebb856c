# Calls that a stored plan cannot bind again by their name alone. They matter under --restarts.
sql: |
  CREATE TYPE point AS (x INT, y INT);
  CREATE FUNCTION jsonstring_as_point(text VARCHAR) RETURNS point;
  CREATE FUNCTION known(n INT) RETURNS INT NOT NULL AS n;
  CREATE TABLE t (n INT, s VARCHAR);
  CREATE TABLE patterned (s VARCHAR);
  CREATE VIEW calls AS
    SELECT known(n) AS n, jsonstring_as_point(s).y AS y, TRANSFORM(ARRAY[1, 2], x -> x + n) AS shifted,
           CAST(n AS DOUBLE) < CAST('NaN' AS DOUBLE) AS finite, CAST(s AS VARBINARY) = x'00ff27' AS odd
    FROM t;
  CREATE VIEW malformed AS
    SELECT s RLIKE p AS matches FROM (SELECT s, '(' AS p FROM patterned);
tests:
  - name: a program's own functions, lambdas and odd constants
    steps:
      - insert: {t: [[1, '{"x": 2, "y": 3}']]}
        changes: {calls: {insert: [[1, 3, [2, 3], true, false]]}}
      - insert: {t: [[null, null]]}
        error: NULL as the result of known

  - name: a pattern that only the optimizer makes constant fails on the rows that reach it
    steps:
      - insert: {patterned: [[null]]}
        changes: {malformed: {insert: [[null]]}}
      - insert: {patterned: [[a]]}
        error: s RLIKE p
