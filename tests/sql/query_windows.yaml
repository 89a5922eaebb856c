sql: |
  CREATE TABLE t (id INT NOT NULL, a INT, b INT);
  CREATE TABLE u (id INT NOT NULL, a INT, c INT);
  CREATE VIEW page AS SELECT id FROM t ORDER BY b DESC, id LIMIT 2 OFFSET 1;
  CREATE VIEW fetched AS
    SELECT a FROM t UNION SELECT b FROM t ORDER BY 1 OFFSET 1 ROW FETCH NEXT 2 ROWS ONLY;
  CREATE VIEW skipped AS SELECT id FROM (SELECT * FROM t ORDER BY id OFFSET 3) AS s;
  CREATE VIEW nothing AS SELECT id FROM t LIMIT 0;
  CREATE VIEW twice AS (SELECT id FROM t ORDER BY id LIMIT 3) ORDER BY id DESC LIMIT 1;
  CREATE VIEW latest AS SELECT DISTINCT ON (a) id, b FROM t ORDER BY a, id DESC;
  CREATE VIEW qualified AS
    SELECT id, COUNT(*) OVER () AS n FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY a ORDER BY id) =
      1;
  CREATE VIEW by_alias AS
    SELECT id, RANK() OVER (ORDER BY b) AS r, r + 1 AS s FROM t QUALIFY r <= 2 AND id IN (SELECT id
      + 1 FROM t);
  CREATE VIEW named AS
    SELECT id, SUM(b) OVER running AS s, LAG(id) OVER (by_a ORDER BY id) AS l FROM t WINDOW by_a AS
      (PARTITION BY a), running AS (by_a ORDER BY id ROWS 1 PRECEDING);
  CREATE VIEW over_groups AS
    SELECT a, SUM(SUM(b)) OVER (ORDER BY a) AS s, RANK() OVER (ORDER BY COUNT(*) DESC) AS r FROM t
      GROUP BY a;
  CREATE VIEW excluding AS
    SELECT id, SUM(id) OVER (ORDER BY b GROUPS 1 PRECEDING EXCLUDE TIES) AS s FROM t;
  CREATE VIEW filtered AS
    SELECT id, SUM(100 / b) FILTER (WHERE b <> 0) OVER (ORDER BY id) AS s FROM t;
  CREATE VIEW listed AS
    SELECT id, ARRAY_AGG(id) OVER (PARTITION BY a ORDER BY id DESC) AS ids FROM t;
  CREATE VIEW correlated AS
    SELECT id, (SELECT MAX(r) FROM (SELECT RANK() OVER (ORDER BY w.b) AS r FROM t AS w WHERE w.id <=
      t.id) AS s) AS m FROM t;
tests:
  - name: before and after deletes
    steps:
      - insert:
          t: [[1, 1, 10], [2, 2, null], [3, null, 30], [4, 1, 10], [5, 7, 0]]
        contents:
          page: [[1], [4]]
          fetched: [[0], [1]]
          skipped: [[4], [5]]
          nothing: []
          twice: [[3]]
          latest: [[2, null], [3, 30], [4, 10], [5, 0]]
          qualified: [[1, 5], [2, 5], [3, 5], [5, 5]]
          by_alias: [[2, 1, 2], [5, 2, 3]]
          named: [[1, 10, null], [2, null, null], [3, 30, null], [4, 20, 1], [5, 0, null]]
          over_groups: [[null, 30, 2], [1, 50, 1], [2, 50, 2], [7, 50, 2]]
          excluding: [[1, 6], [2, 2], [3, 8], [4, 9], [5, 7]]
          filtered: [[1, 10], [2, 10], [3, 13], [4, 23], [5, 23]]
          listed: [[1, [4, 1]], [2, [2]], [3, [3]], [4, [4]], [5, [5]]]
          correlated: [[1, 1], [2, 2], [3, 3], [4, 4], [5, 5]]
      - delete:
          t: [[1, 1, 10], [3, null, 30]]
        contents:
          page: [[2], [5]]
          fetched: [[0], [1]]
          skipped: []
          nothing: []
          twice: [[5]]
          latest: [[2, null], [4, 10], [5, 0]]
          qualified: [[2, 3], [4, 3], [5, 3]]
          by_alias: [[5, 2, 3]]
          named: [[2, null, null], [4, 10, null], [5, 0, null]]
          over_groups: [[1, 10, 1], [2, 10, 1], [7, 10, 1]]
          excluding: [[2, 2], [4, 9], [5, 7]]
          filtered: [[2, null], [4, 10], [5, 10]]
          listed: [[2, [2]], [4, [4]], [5, [5]]]
          correlated: [[2, 1], [4, 2], [5, 3]]
