sql: |
  CREATE TYPE id AS BIGINT;
  CREATE TYPE ids AS id ARRAY;
  CREATE TYPE place AS (city VARCHAR(4), number INT);
  CREATE TYPE person AS (name VARCHAR, home place);

  CREATE FUNCTION ratio(a INT, b INT) RETURNS DECIMAL(5, 1) AS a / b;
  CREATE FUNCTION safe_ratio(a INT, b INT) RETURNS DOUBLE AS IF(b = 0, NULL, ratio(a, b));
  CREATE FUNCTION shifted(list ids, amount id) RETURNS ids AS TRANSFORM(list, x -> x + amount);
  CREATE FUNCTION city_of(p person) RETURNS VARCHAR AS p.home.city;
  CREATE FUNCTION answer() RETURNS INT NOT NULL AS 42;
  CREATE FUNCTION positive(n INT NOT NULL) RETURNS INT NOT NULL AS CASE WHEN n > 0 THEN n END;
  CREATE FUNCTION jsonstring_as_place(text VARCHAR) RETURNS place;
  CREATE FUNCTION abs(n INT) RETURNS VARCHAR AS 'mine';

  CREATE TABLE t (a DOUBLE, b INT);
  CREATE VIEW converted AS SELECT safe_ratio(a, b) AS r, answer() AS n, abs(b) AS hidden FROM t;
  CREATE VIEW grouped AS
    SELECT safe_ratio(b, 2) AS half, safe_ratio(SUM(b), COUNT(*)) AS mean FROM t GROUP BY safe_ratio(b, 2);
  CREATE FUNCTION one(unused INT) RETURNS INT AS 1;
  CREATE VIEW still_one_group AS SELECT one(SUM(b)) AS n FROM t;
  CREATE VIEW in_lambdas AS
    SELECT TRANSFORM(ARRAY[1, 2], x -> shifted(ARRAY[b], x)[1]) AS a FROM t;

  CREATE TABLE u (n INT);
  CREATE VIEW checked AS SELECT positive(n) AS n, ratio(1, n - 1) AS r FROM u;

  CREATE TABLE people (p person, json VARCHAR);
  CREATE VIEW records AS
    SELECT city_of(p) AS city, person('Al', place('Boston', '7')) AS made, jsonstring_as_place(json) AS read
    FROM people;
tests:
  - name: arguments and results are converted, and a body's CASE guards its errors
    steps:
      - insert: {t: [[7.9, 2], [1, 0], [null, null]]}
        contents:
          converted: [[3, 42, mine], [null, 42, mine], [null, 42, mine]]
          grouped: [[1, 2], [0, 0], [null, null]]
          still_one_group: [[1]]
          in_lambdas: [[[3, 4]], [[1, 2]], [[null, null]]]
      - delete: {t: [[7.9, 2]]}
        changes: {converted: {delete: [[3, 42, mine]]}}

  - name: errors are reported at the call
    steps:
      - insert: {u: [[2]]}
        contents: {checked: [[2, 1]]}
      - insert: {u: [[null]]}
        error: NULL as argument 1 of positive in positive(n)
      - insert: {u: [[0]]}
        error: NULL as the result of positive
      - insert: {u: [[1]]}
        error: division by zero in ratio(1, n - 1)

  - name: record types
    steps:
      - insert:
          people:
            - [{name: Bo, home: {city: Oslo}}, '{"CITY": "Rome", "number": 3, "other": 1}']
            - [null, '{"number": "many"}']
        contents:
          records:
            - [Oslo, [Al, [Bost, 7]], [Rome, 3]]
            - [null, [Al, [Bost, 7]], null]
