sql: |
  CREATE TYPE point AS (x INT, y INT);
  CREATE TABLE t (
    id INT PRIMARY KEY, tags VARCHAR ARRAY DEFAULT ARRAY['new'], counts MAP<VARCHAR, INT>, at point);
  CREATE VIEW by_value AS SELECT counts, at, COUNT(*) AS n FROM t GROUP BY counts, at;
  CREATE VIEW ordered AS SELECT a.id AS low, b.id AS high FROM t a JOIN t b ON a.tags < b.tags;
  CREATE VIEW converted AS
    SELECT id, SAFE_CAST(tags AS INT ARRAY) AS numbers,
           SAFE_CAST(counts AS MAP<INT, VARCHAR>) AS by_number,
           CAST(at AS ROW(a DECIMAL(5, 1), b VARCHAR)) AS pair, CAST(at AS VARCHAR) AS json
    FROM t;
  CREATE VIEW mixed AS
    SELECT ARRAY[ROW(1, NULL)] AS a UNION SELECT ARRAY[ROW(2.5, 'b')] UNION SELECT ARRAY[ROW(1.0, NULL)];
  CREATE TABLE words (w VARCHAR ARRAY ARRAY);
  CREATE VIEW strict AS SELECT CAST(w AS TINYINT ARRAY ARRAY) AS n FROM words;
tests:
  - name: equal values group, and arrays sort with NULL first
    steps:
      - insert:
          t:
            - [1, ["10", null], {b: 1, a: null}, {y: 2, x: 1}]
            - [2, ["10", "2"], '{"a": null, "b": 1}', [1, 2]]
            - {id: 3, counts: {"10": 1, "9": 2, "09": 3}}
        contents:
          by_value: [[{a: null, b: 1}, [1, 2], 2], [{"09": 3, "10": 1, "9": 2}, null, 1]]
          ordered: [[1, 2], [1, 3], [2, 3]]
          converted:
            - [1, [10, null], null, [1.0, "2"], '{"x":1,"y":2}']
            - [2, [10, 2], null, [1.0, "2"], '{"x":1,"y":2}']
            - [3, null, {9: "2", 10: "1"}, null, null]
      - delete: {t: [[1]]}
        changes:
          by_value: {delete: [[{a: null, b: 1}, [1, 2], 2]], insert: [[{a: null, b: 1}, [1, 2], 1]]}
          ordered: {delete: [[1, 2], [1, 3]]}
  - name: members find their common type
    steps:
      - contents: {mixed: [[[[1, null]]], [[[2.5, b]]]]}
  - name: a member that does not convert fails the cast
    steps:
      - insert: {words: [[[["1"], null, []]], [null]]}
        contents: {strict: [[[[1], null, []]], [null]]}
      - insert: {words: [[[["1", "128"]]]]}
        error: overflow
