sql: |
  CREATE TABLE edges (a INT NOT NULL, b INT NOT NULL, cost INT NOT NULL DEFAULT 1);

  DECLARE RECURSIVE VIEW reached (node INT);
  CREATE VIEW reached AS
    SELECT 1 AS node UNION SELECT b FROM reached JOIN edges ON a = node;

  CREATE VIEW reached_cte AS
    WITH RECURSIVE r (node) AS (SELECT 1 UNION SELECT b FROM r, edges WHERE a = node)
    SELECT COUNT(*) AS n FROM r;

  DECLARE RECURSIVE VIEW closure (a INT, b INT);
  CREATE LOCAL VIEW longer AS SELECT x.a, y.b FROM closure x JOIN closure y ON x.b = y.a;
  CREATE VIEW closure AS SELECT a, b FROM edges UNION ALL SELECT * FROM longer;
  CREATE VIEW on_cycle AS SELECT DISTINCT a FROM longer WHERE a = b;

  DECLARE RECURSIVE VIEW even (node INT);
  DECLARE RECURSIVE VIEW odd (node INT, name VARCHAR);
  CREATE VIEW even AS SELECT 1 AS node UNION SELECT b FROM odd JOIN edges ON a = node;
  CREATE VIEW odd AS SELECT b AS node, 'a rather long name ' || b AS name
    FROM even JOIN edges ON a = node;

  DECLARE RECURSIVE VIEW distance (node INT, total INT);
  CREATE VIEW distance AS
    SELECT node, MIN(total) AS total FROM (
      SELECT 1 AS node, 0 AS total
      UNION ALL SELECT b, total + cost FROM distance JOIN edges ON a = node)
    GROUP BY node;
tests:
  - name: a cycle does not keep itself alive
    steps:
      - insert: {edges: [[1, 2, 1], [2, 3, 1], [3, 2, 1], [3, 4, 1]]}
        contents:
          reached: [[1], [2], [3], [4]]
          reached_cte: [[4]]
          on_cycle: [[2], [3]]
          even: [[1], [3]]
          odd: [[2, a rather long name 2], [4, a rather long name 4]]
          distance: [[1, 0], [2, 1], [3, 2], [4, 3]]
      - delete: {edges: [[1, 2, 1]]}
        changes: {reached: {delete: [[2], [3], [4]]}, on_cycle: {}}
        contents: {reached_cte: [[1]], even: [[1]], odd: [], distance: [[1, 0]]}
      - delete: {edges: [[3, 2, 1]]}
        contents: {on_cycle: [], closure: [[2, 3], [2, 4], [3, 4]]}
  - name: a row stays while a longer way leads to it
    steps:
      - insert: {edges: [[1, 4, 2], [1, 2, 1], [2, 3, 1], [3, 4, 5], [4, 1, 1]]}
        contents: {distance: [[1, 0], [2, 1], [3, 2], [4, 2]]}
      - delete: {edges: [[1, 4, 2]]}
        changes: {reached: {}, distance: {delete: [[4, 2]], insert: [[4, 7]]}}
