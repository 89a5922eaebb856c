sql: |
  CREATE TABLE t (id INT NOT NULL, a INT, b INT);
  CREATE TABLE u (id INT NOT NULL, a INT, c INT);
  CREATE VIEW pivoted AS
    SELECT b, one_s, one_n, "2_s" FROM t PIVOT (SUM(id) AS s, COUNT(*) AS n FOR a IN (1 AS one, 2));
  CREATE VIEW two_axes AS
    SELECT * FROM t PIVOT (MAX(id) FOR (a, b) IN ((1, 10) AS x, (2, NULL) AS y)) AS p;
  CREATE VIEW unpivoted AS SELECT * FROM t UNPIVOT (amount FOR kind IN (a, b AS 'other'));
  CREATE VIEW with_nulls AS
    SELECT * FROM t UNPIVOT INCLUDE NULLS ((x, y) FOR k IN ((a, b) AS 1, (b, a) AS 2.5)) WHERE id =
      2;
tests:
  - name: before and after deletes
    steps:
      - insert:
          t: [[1, 1, 10], [2, 2, null], [3, null, 30], [4, 1, 10], [5, 7, 0]]
        contents:
          pivoted: [[null, null, 0, 2], [0, null, 0, null], [10, 5, 2, null], [30, null, 0, null]]
          two_axes: [[4, null]]
          unpivoted:
            - [1, "a", 1]
            - [1, "other", 10]
            - [2, "a", 2]
            - [3, "other", 30]
            - [4, "a", 1]
            - [4, "other", 10]
            - [5, "a", 7]
            - [5, "other", 0]
          with_nulls: [[2, 1.0, 2, null], [2, 2.5, null, 2]]
      - delete:
          t: [[1, 1, 10], [2, 2, null]]
        contents:
          pivoted: [[0, null, 0, null], [10, 4, 1, null], [30, null, 0, null]]
          two_axes: [[4, null]]
          unpivoted: [[3, "other", 30], [4, "a", 1], [4, "other", 10], [5, "a", 7], [5, "other", 0]]
          with_nulls: []
