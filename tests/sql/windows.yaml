sql: |
  CREATE TABLE t (g VARCHAR, o INT, x INT);
  CREATE VIEW ranks AS
    SELECT o, ROW_NUMBER() OVER w AS n, RANK() OVER w AS r, DENSE_RANK() OVER w AS d,
           NTILE(3) OVER w AS tile, PERCENT_RANK() OVER w AS p, CUME_DIST() OVER w AS c
    FROM t WHERE g = 'a' WINDOW w AS (ORDER BY o);
  CREATE VIEW running AS SELECT g, o, SUM(x) OVER (PARTITION BY g ORDER BY o) AS total FROM t;
  CREATE VIEW whole AS SELECT g, o, MAX(x) OVER (PARTITION BY g) AS most FROM t;
  CREATE VIEW neighbours AS
    SELECT o, LAG(x) OVER w AS back, LAG(x) IGNORE NULLS OVER w AS known,
           LEAD(x, 2, -o) OVER w AS ahead
    FROM t WHERE g = 'a' WINDOW w AS (ORDER BY o);
  CREATE VIEW nearby AS
    SELECT o, COUNT(*) OVER (ORDER BY o DESC RANGE BETWEEN 1 PRECEDING AND 1.5 FOLLOWING) AS n,
           ARRAY_AGG(o) OVER (ORDER BY o ROWS 1.00 PRECEDING) AS pair
    FROM t WHERE g = 'a';
tests:
  - name: NULL sorts lowest, and copies of a row are peers with places of their own
    steps:
      - insert: {t: [[a, null, 1], [a, 1, 10], [a, 1, 10], [a, 2, null], [a, 4, 5], [null, 1, 7]]}
        contents:
          ranks:
            - [null, 1, 1, 1, 1, 0, 0.2]
            - [1, 2, 2, 2, 1, 0.25, 0.6]
            - [1, 3, 2, 2, 2, 0.25, 0.6]
            - [2, 4, 4, 3, 2, 0.75, 0.8]
            - [4, 5, 5, 4, 3, 1, 1]
          running: [[a, null, 1], [a, 1, 21], [a, 1, 21], [a, 2, 21], [a, 4, 26], [null, 1, 7]]
          neighbours:
            - [null, null, null, 10]
            - [1, 1, 1, null]
            - [1, 10, 10, 5]
            - [2, 10, 10, -2]
            - [4, null, 10, -4]
          nearby:
            - [null, 1, [null]]
            - [1, 3, [null, 1]]
            - [1, 3, [1, 1]]
            - [2, 3, [1, 2]]
            - [4, 1, [2, 4]]
      - insert: {t: [[a, 9, 2]]}
        changes: {running: {insert: [[a, 9, 28]]}, whole: {insert: [[a, 9, 10]]}}
      - delete: {t: [[a, 1, 10]]}
        changes:
          running:
            delete: [[a, 1, 21], [a, 1, 21], [a, 2, 21], [a, 4, 26], [a, 9, 28]]
            insert: [[a, 1, 11], [a, 2, 11], [a, 4, 16], [a, 9, 18]]
          whole: {delete: [[a, 1, 10]]}
  - name: a row that comes and goes within a step leaves nothing
    steps:
      - insert: {t: [[a, 2, 1]]}
      - input: [{insert: {t: [[a, 1, 5]]}}, {delete: {t: [[a, 1, 5]]}}]
        changes: {ranks: {}, running: {}, whole: {}, neighbours: {}, nearby: {}}
  - name: a frame's sum that does not fit is an error
    steps:
      - insert: {t: [[b, 1, 2147483647], [b, 2, -5], [b, 3, 5]]}
        contents: {running: [[b, 1, 2147483647], [b, 2, 2147483642], [b, 3, 2147483647]]}
      - delete: {t: [[b, 2, -5]]}
        error: overflow
