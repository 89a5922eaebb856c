sql: |
  CREATE TYPE item AS (name VARCHAR, sizes INT ARRAY, rest VARIANT);
  CREATE TABLE t (id INT PRIMARY KEY, v VARIANT);
  CREATE VIEW scalars AS
    SELECT id, CAST(v AS TINYINT) AS i, CAST(v AS DECIMAL(4, 1)) AS d, CAST(v AS VARCHAR(5)) AS s,
           CAST(v AS BOOLEAN) AS b, CAST(v AS DATE) AS day
    FROM t;
  CREATE VIEW lists AS
    SELECT id, CAST(v AS INT ARRAY) AS whole, CAST(CAST(v AS VARIANT ARRAY) AS INT ARRAY) AS each_one,
           CAST(v AS MAP<VARCHAR, VARCHAR>) AS m, CAST(v AS item) AS r
    FROM t;
  CREATE VIEW wrapped AS
    SELECT CAST(item('a', ARRAY[1, NULL], CAST(1.50 AS VARIANT)) AS VARIANT) AS r,
           CAST(MAP[2, DATE '2024-01-31'] AS VARIANT) AS m,
           CAST(CAST(x'0001' AS VARIANT) AS BINARY(3)) AS bytes,
           CAST(CAST(INTERVAL '25' HOUR AS VARIANT) AS VARCHAR) AS span,
           CAST(1.0 AS VARIANT) = CAST(1.00 AS VARIANT) AS scales,
           CAST(1 AS VARIANT) = CAST(CAST(1 AS TINYINT) AS VARIANT) AS kinds,
           CAST('a' AS VARIANT) = 'a' AS words;
tests:
  - name: a scalar converts where that is natural, and else is NULL
    steps:
      - insert: {t: [[1, 300], [2, -2.59], [3, "12"], [4, true], [5, 2024-01-31], [6, [1]], [7, null]]}
        contents:
          scalars:
            - [1, null, 300, "300", null, null]
            - [2, -2, -2.5, "-2.59", null, null]
            - [3, 12, 12, "12", null, null]
            - [4, null, null, "true", true, null]
            - [5, null, null, "2024-", null, 2024-01-31]
            - [6, null, null, null, null, null]
            - [7, null, null, null, null, null]
  - name: a bad element makes its array NULL, and a bad field only itself
    steps:
      - insert:
          t:
            - [1, [1, "2", null]]
            - [2, [1, x]]
            - [3, {name: 7, sizes: [x], NAME: b}]
            - [4, {name: a, rest: null, other: 1.5}]
        contents:
          lists:
            - [1, [1, 2, null], [1, 2, null], null, null]
            - [2, null, [1, null], null, null]
            - [3, null, null, null, {name: "7"}]
            - [4, null, null, {name: a, other: "1.5", rest: null}, {name: a}]
      - delete: {t: [[2], [3], [4]]}
        contents: {lists: [[1, [1, 2, null], [1, 2, null], null, null]]}
  - name: any value can be wrapped
    steps:
      - contents:
          wrapped:
            - [{name: a, sizes: [1, null], rest: 1.5}, {"2": 2024-01-31}, "000100", "+1 01:00:00", true, false, true]
