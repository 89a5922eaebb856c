# Constructs that each work alone, in combinations that need care.
sql: |
  CREATE TYPE spot AS (x INT, y INT);
  CREATE FUNCTION distance(a INT, b INT) RETURNS INT AS ABS(a - b);
  CREATE TABLE t (id INT, d INT, place spot NOT NULL);
  CREATE TABLE banned (id INT);
  -- The equality moves before the subquery, and its guard, which can fail too, must follow it.
  CREATE VIEW guard_before AS SELECT id FROM t
    WHERE NOT EXISTS (SELECT 1 FROM banned b WHERE b.id = t.id) AND d + 0 <> 0 AND 2 / d = id;
  CREATE VIEW guard_after AS SELECT id FROM t
    WHERE NOT EXISTS (SELECT 1 FROM banned b WHERE b.id = t.id) AND 2 / d = id AND d + 0 <> 0;
  -- A ROW that is never NULL ties the subquery to the outer row.
  CREATE VIEW by_row AS SELECT id, (SELECT COUNT(*) FROM t u WHERE u.place < t.place) AS n FROM t;
  -- The key is a constant, though it is written with a column.
  CREATE VIEW constant_key AS
    SELECT distance(id, NULL) AS k, COUNT(*) AS n FROM t GROUP BY distance(id, NULL);
tests:
  - name: each follows inserts and deletes
    steps:
      - insert: {t: [[1, 2, [1, null]], [2, 0, [2, 2]]]}
        contents:
          guard_before: [[1]]
          guard_after: [[1]]
          by_row: [[1, 0], [2, 1]]
          constant_key: [[null, 2]]
      - insert: {banned: [[1]]}
        contents: {guard_before: [], guard_after: []}
      - delete: {t: [[1, 2, [1, null]]]}
        contents: {by_row: [[2, 0]], constant_key: [[null, 1]]}
