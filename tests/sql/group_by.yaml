sql: |
  CREATE TABLE t (k INT, x INT NOT NULL);
  CREATE VIEW by_expression AS SELECT k % 2 + 10 AS odd, SUM(x) AS total FROM t GROUP BY t.k % 2;
  CREATE VIEW by_alias AS SELECT k % 2 AS odd, SUM(x) AS s, s + odd AS sum FROM t GROUP BY odd;
  CREATE VIEW by_ordinal AS SELECT COUNT(*) AS n, k % 2 AS odd FROM t GROUP BY 2;
  CREATE VIEW by_all AS SELECT COUNT(*) AS n, k % 2 AS odd FROM t GROUP BY ALL;
  CREATE VIEW by_constant AS SELECT 'all' AS k, COUNT(*) AS n FROM t GROUP BY 1;
  CREATE VIEW by_nothing AS SELECT 'all' AS k FROM t GROUP BY ();
  CREATE VIEW column_first AS SELECT k % 2 AS k FROM t GROUP BY k;
  CREATE VIEW having_alias AS SELECT k, SUM(x) AS x FROM t GROUP BY k HAVING x > 4;
  CREATE VIEW having_only AS SELECT 'many' AS size FROM t HAVING COUNT(DISTINCT k) > 2;
  CREATE VIEW guarded AS SELECT SUM(10 / x) FILTER (WHERE x <> 0) AS total FROM t;
tests:
  - name: only a query without keys has a row for no input
    steps:
      - contents: {by_constant: [], by_nothing: [[all]], having_only: [], guarded: [[null]]}
  - name: every way to name a key
    steps:
      - insert: {t: [[1, 2], [1, 5], [3, 0], [2, 1], [null, 10]]}
        contents:
          by_expression: [[11, 7], [10, 1], [null, 10]]
          by_alias: [[1, 7, 8], [0, 1, 1], [null, 10, null]]
          by_ordinal: [[3, 1], [1, 0], [1, null]]
          by_all: [[3, 1], [1, 0], [1, null]]
          by_constant: [[all, 5]]
          by_nothing: [[all]]
          column_first: [[1], [1], [0], [null]]
          having_alias: [[1, 7], [null, 10]]
          having_only: [[many]]
          guarded: [[18]]
      - delete: {t: [[1, 5], [3, 0]]}
        changes:
          having_alias: {delete: [[1, 7]]}
          having_only: {delete: [[many]]}
          guarded: {delete: [[18]], insert: [[16]]}
