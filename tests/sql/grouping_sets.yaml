sql: |
  CREATE TABLE t (id INT NOT NULL, a INT, b INT);
  CREATE TABLE u (id INT NOT NULL, a INT, c INT);
  CREATE VIEW rolled AS
    SELECT a, b, COUNT(*) AS n, GROUPING(a, b) AS g FROM t GROUP BY ROLLUP (a, b);
  CREATE VIEW cubed AS
    SELECT a, b, SUM(id) AS s FROM t GROUP BY CUBE (a, b) HAVING GROUPING_ID(a) = 1;
  CREATE VIEW repeated AS
    SELECT a, COUNT(DISTINCT b) AS n FROM t GROUP BY GROUPING SETS ((a), (), (a));
  CREATE VIEW numbered AS SELECT a, GROUP_ID() AS g FROM t GROUP BY GROUPING SETS ((a), (a));
  CREATE VIEW once AS SELECT a, COUNT(*) AS n FROM t GROUP BY DISTINCT ROLLUP (a), ROLLUP (a);
  CREATE VIEW mixed AS SELECT a, id + 1 AS k, b FROM t GROUP BY a, ROLLUP ((k, b));
  CREATE VIEW padded_key AS
    SELECT id IS NULL AS total, SUM(id) AS s, (SELECT t.id IS NULL) AS seen FROM t GROUP BY ROLLUP
      (id);
  CREATE VIEW constant_key AS SELECT 'all' AS k, COUNT(*) AS n FROM t GROUP BY ROLLUP (k);
tests:
  - name: with NULL keys, after deletes, and with no rows
    steps:
      - insert:
          t: [[1, 1, 10], [2, 2, null], [3, null, 30], [4, 1, 10]]
        contents:
          rolled:
            - [null, null, 1, 1]
            - [null, null, 4, 3]
            - [null, 30, 1, 0]
            - [1, null, 2, 1]
            - [1, 10, 2, 0]
            - [2, null, 1, 0]
            - [2, null, 1, 1]
          cubed: [[null, null, 2], [null, null, 10], [null, 10, 5], [null, 30, 3]]
          repeated: [[null, 1], [null, 1], [null, 2], [1, 1], [1, 1], [2, 0], [2, 0]]
          numbered: [[null, 0], [null, 1], [1, 0], [1, 1], [2, 0], [2, 1]]
          once: [[null, 1], [null, 4], [1, 2], [2, 1]]
          mixed:
            - [null, null, null]
            - [null, 4, 30]
            - [1, null, null]
            - [1, 2, 10]
            - [1, 5, 10]
            - [2, null, null]
            - [2, 3, null]
          padded_key:
            - [false, 1, false]
            - [false, 2, false]
            - [false, 3, false]
            - [false, 4, false]
            - [true, 10, true]
          constant_key: [[null, 4], ["all", 4]]
      - delete:
          t: [[2, 2, null], [3, null, 30]]
        contents:
          rolled: [[null, null, 2, 3], [1, null, 2, 1], [1, 10, 2, 0]]
          cubed: [[null, null, 5], [null, 10, 5]]
          repeated: [[null, 1], [1, 1], [1, 1]]
          numbered: [[1, 0], [1, 1]]
          once: [[null, 2], [1, 2]]
          mixed: [[1, null, null], [1, 2, 10], [1, 5, 10]]
          padded_key: [[false, 1, false], [false, 4, false], [true, 5, true]]
          constant_key: [[null, 2], ["all", 2]]
      - delete:
          t: [[1, 1, 10], [4, 1, 10]]
        contents:
          rolled: [[null, null, 0, 3]]
          cubed: [[null, null, null]]
          repeated: [[null, 0]]
          numbered: []
          once: [[null, 0]]
          mixed: []
          padded_key: [[true, null, true]]
          constant_key: [[null, 0]]
