sql: |
  CREATE TABLE orders (id INT NOT NULL, factor INT, amounts INT ARRAY, extra VARCHAR);
  CREATE TABLE rates (id INT NOT NULL, rate INT NOT NULL);
  CREATE VIEW scaled AS
    SELECT id, TRANSFORM(amounts, x -> x * factor) AS amounts FROM orders;
  CREATE VIEW with_rate AS
    SELECT o.id, TRANSFORM(amounts, x -> COALESCE(rate, 0) + x) AS amounts
    FROM orders o LEFT JOIN rates r ON o.id = r.id;
  CREATE VIEW with_smaller AS
    SELECT id FROM orders WHERE ARRAY_EXISTS(amounts, x -> ARRAY_EXISTS(amounts, y -> y < x));
  CREATE VIEW by_key_set AS
    SELECT JSON_OBJECT_KEYS(PARSE_JSON(extra)) AS names, COUNT(*) AS n
    FROM orders GROUP BY JSON_OBJECT_KEYS(PARSE_JSON(extra));
  CREATE VIEW by_lambda AS
    SELECT TRANSFORM(amounts, x -> x % 2) AS parity, COUNT(*) AS n
    FROM orders GROUP BY TRANSFORM(amounts, y -> y % 2);
tests:
  - name: lambdas read the row around them, through joins and deletes
    steps:
      - insert:
          orders:
            - [1, 10, [1, null, 3], '{"b": 1, "a": 2}']
            - [2, null, [5, null, 5], '{"a": null, "b": []}']
            - [3, 2, null, "{"]
          rates: [[1, 100]]
        contents:
          scaled: [[1, [10, null, 30]], [2, [null, null, null]], [3, null]]
          with_rate: [[1, [101, null, 103]], [2, [5, null, 5]], [3, null]]
          with_smaller: [[1]]
          by_key_set: [[[a, b], 2], [null, 1]]
          by_lambda: [[[1, null, 1], 2], [null, 1]]
      - delete: {rates: [[1, 100]]}
        changes:
          with_rate: {delete: [[1, [101, null, 103]]], insert: [[1, [1, null, 3]]]}
      - delete: {orders: [[1, 10, [1, null, 3], '{"b": 1, "a": 2}']]}
        contents:
          with_smaller: []
          by_key_set: [[[a, b], 1], [null, 1]]
          by_lambda: [[[1, null, 1], 1], [null, 1]]
