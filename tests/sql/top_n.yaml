sql: |
  CREATE TABLE t (g INT, x INT);
  CREATE TABLE log (k VARCHAR, seq INT, note VARCHAR) WITH ('append_only' = 'true');
  CREATE VIEW page AS SELECT x FROM t ORDER BY x DESC LIMIT 2 OFFSET 1;
  CREATE VIEW nothing AS SELECT x FROM t ORDER BY x LIMIT 0;
  CREATE VIEW ranked AS SELECT g, x, RANK() OVER (PARTITION BY g ORDER BY x) AS r FROM t QUALIFY r <= 2;
  CREATE VIEW latest AS
    SELECT * FROM log QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY seq DESC) = 1;
  CREATE VIEW earliest AS SELECT seq FROM log ORDER BY seq LIMIT 2;
tests:
  - name: a range may split the copies of a row, and a delete lets the next row in
    steps:
      - insert: {t: [[1, 5], [1, 5], [1, 3], [1, 9], [1, 5], [2, null]]}
        contents:
          page: [[5], [5]]
          nothing: []
          ranked: [[1, 3, 1], [1, 5, 2], [1, 5, 2], [1, 5, 2], [2, null, 1]]
      - delete: {t: [[1, 9]]}
        changes: {page: {}, ranked: {}}
      - delete: {t: [[1, 5], [1, 5], [1, 3]]}
        contents: {page: [[null]], ranked: [[1, 5, 1], [2, null, 1]]}
  - name: of an append-only table, only a better row changes anything, and ties break on the rest
    steps:
      - insert: {log: [[a, 2, a note that is not inline], [a, 1, old], [null, 5, y], [null, 5, x]]}
        contents: {latest: [[a, 2, a note that is not inline], [null, 5, x]], earliest: [[1], [2]]}
      - insert: {log: [[null, 4, late], [null, 5, z]]}
        changes: {latest: {}, earliest: {}}
      - insert: {log: [[a, 3, newer], [a, 4, newest], [b, 0, first]]}
        changes:
          latest: {delete: [[a, 2, a note that is not inline]], insert: [[a, 4, newest], [b, 0, first]]}
          earliest: {delete: [[2]], insert: [[0]]}
