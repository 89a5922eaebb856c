sql: |
  CREATE TABLE moves (a INT NOT NULL, b INT NOT NULL);
  CREATE TABLE bounds (n INT NOT NULL);

  -- A position wins if a move leads to one that does not.
  DECLARE RECURSIVE VIEW wins (position INT);
  CREATE VIEW wins AS
    SELECT a AS position FROM moves LEFT JOIN wins ON b = position WHERE position IS NULL;

  DECLARE RECURSIVE VIEW losses (position INT);
  CREATE VIEW losses AS
    SELECT b AS position FROM moves EXCEPT SELECT a FROM moves JOIN losses ON b = position;

  DECLARE RECURSIVE VIEW counter (n BIGINT);
  CREATE VIEW counter AS SELECT LEAST(COALESCE(MAX(n), 0) + 1, 5) AS n FROM counter;

  -- UNION ALL keeps a row for each path.
  CREATE VIEW paths AS
    WITH RECURSIVE p (node, path) AS (
      SELECT 1, '1' UNION ALL SELECT b, path || '-' || b FROM p JOIN moves ON a = node)
    SELECT node, COUNT(*) AS n, MAX(path) AS last FROM p GROUP BY node;

  CREATE VIEW series AS
    WITH RECURSIVE s (i) AS (SELECT n FROM bounds UNION ALL SELECT i - 1 FROM s WHERE i > 1)
    SELECT SUM(i) AS total FROM s;
tests:
  - name: each view is the limit of its iterations
    steps:
      - insert: {moves: [[1, 2], [2, 3], [3, 4]], bounds: [[100], [2]]}
        contents: {wins: [[1], [3]], losses: [[2], [4]], counter: [[5]], series: [[5053]]}
      - insert: {moves: [[4, 5], [1, 3]]}
        delete: {bounds: [[100]]}
        contents:
          wins: [[1], [2], [4]]
          losses: [[3], [5]]
          series: [[3]]
          paths: [[1, 1, "1"], [2, 1, 1-2], [3, 2, 1-3], [4, 2, 1-3-4], [5, 2, 1-3-4-5]]
      - delete: {moves: [[4, 5], [1, 2]]}
        contents: {wins: [[3]], paths: [[1, 1, "1"], [3, 1, 1-3], [4, 1, 1-3-4]]}
