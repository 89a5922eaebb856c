# Values at the edges of the forms in which state stores them.
sql: |
  CREATE TABLE readings (g INT, n INT, big BIGINT, x DOUBLE) WITH ('append_only' = 'true');
  CREATE VIEW extremes AS
    SELECT g, COUNT(*) AS size, MIN(n) AS min_n, MAX(n) AS max_n, MAX(big) AS max_big,
           MIN(x) AS min_x, MAX(x) AS max_x
    FROM readings GROUP BY g;
  CREATE VIEW truths AS
    SELECT g, BOOL_AND(n < -6) AS every_one, SUM(n) AS total, BOOL_OR(n < -6) AS any_one
    FROM readings WHERE x < 1 OR x IS NULL GROUP BY g;

  CREATE TABLE tokens (k INT);
  CREATE TABLE names (k INT, name VARCHAR);
  CREATE VIEW copies AS SELECT a.k FROM tokens AS a JOIN tokens AS b ON a.k = b.k;
  CREATE VIEW named AS SELECT name, COUNT(*) AS n FROM copies LEFT JOIN names USING (k) GROUP BY name;
tests:
  - name: extremes of one word tell zero, the least value and NaN from no value
    steps:
      - insert:
          readings:
            - [1, 0, 0, 0.0]
            - [2, -2147483648, -9223372036854775808, -Infinity]
            - [3, null, null, null]
            - [4, -5, -5, -2.5]
            - [4, -7, -7, -0.5]
        contents:
          extremes:
            - [1, 1, 0, 0, 0, 0.0, 0.0]
            - [2, 1, -2147483648, -2147483648, -9223372036854775808, -Infinity, -Infinity]
            - [3, 1, null, null, null, null, null]
            - [4, 2, -7, -5, -5, -2.5, -0.5]
          truths:
            - [1, false, 0, false]
            - [2, true, -2147483648, true]
            - [3, null, null, null]
            - [4, false, -12, true]
      - insert: {readings: [[4, 2147483647, 1, NaN]]}
        changes:
          extremes:
            delete: [[4, 2, -7, -5, -5, -2.5, -0.5]]
            insert: [[4, 3, -7, 2147483647, 1, -2.5, NaN]]
  - name: a join counts more copies of a row than fit in a byte
    steps:
      - insert: {tokens: [[1], [1], [1], [1], [1], [1], [1], [1], [1], [1], [1], [1]]}
        contents: {named: [[null, 144]]}
      - insert: {names: [[1, one]]}
        contents: {named: [[one, 144]]}
      - delete: {tokens: [[1]]}
        contents: {named: [[one, 121]]}
      - delete: {names: [[1, one]]}
        contents: {named: [[null, 121]]}
