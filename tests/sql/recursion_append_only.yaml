sql: |
  CREATE TABLE edges (a INT NOT NULL, b INT NOT NULL) WITH ('append_only' = 'true');

  CREATE VIEW reached AS
    WITH RECURSIVE r (node) AS (SELECT 1 UNION SELECT b FROM r JOIN edges ON a = node)
    SELECT * FROM r;
  CREATE VIEW farthest AS SELECT MAX(node) AS node FROM reached;

  CREATE VIEW walks AS
    WITH RECURSIVE r (node) AS (SELECT 1 UNION ALL SELECT b FROM r JOIN edges ON a = node AND a < b)
    SELECT node, COUNT(*) AS n FROM r GROUP BY node;

  DECLARE RECURSIVE VIEW closure (a INT, b INT);
  CREATE VIEW closure AS
    SELECT * FROM edges UNION SELECT x.a, y.b FROM closure x JOIN closure y ON x.b = y.a;
  CREATE VIEW on_cycle AS SELECT a FROM closure WHERE a = b;

  -- Its own rows are replaced, though it reads only rows that stay.
  DECLARE RECURSIVE VIEW hops (node INT, n INT);
  CREATE VIEW hops AS
    SELECT node, MIN(n) AS n FROM (
      SELECT 1 AS node, 0 AS n
      UNION ALL SELECT b, n + 1 FROM hops JOIN edges ON a = node WHERE b IN (SELECT * FROM reached))
    GROUP BY node;
tests:
  - name: a shorter way to a row adds no row
    steps:
      - insert: {edges: [[1, 2], [2, 3], [3, 4], [5, 6]]}
        contents: {reached: [[1], [2], [3], [4]], farthest: [[4]], on_cycle: []}
      - insert: {edges: [[1, 3]]}
        changes: {reached: {}, closure: {}}
        contents: {walks: [[1, 1], [2, 1], [3, 2], [4, 2]], hops: [[1, 0], [2, 1], [3, 1], [4, 2]]}
      - insert: {edges: [[4, 5], [6, 4]]}
        changes: {reached: {insert: [[5], [6]]}, on_cycle: {insert: [[4], [5], [6]]}}
        contents: {farthest: [[6]], walks: [[1, 1], [2, 1], [3, 2], [4, 2], [5, 2], [6, 2]]}
