sql: |
  CREATE TABLE sales (shop VARCHAR, amount INT);
  CREATE TABLE lefts (k INT, l VARCHAR);
  CREATE TABLE rights (k INT, r VARCHAR);
  CREATE VIEW large_sales AS
    SELECT shop, SUM(amount) FILTER (WHERE amount >= 100) AS total FROM sales GROUP BY shop;
  CREATE VIEW all_large_sales AS SELECT SUM(amount) FILTER (WHERE amount >= 100) AS total FROM sales;
  CREATE VIEW both_sides AS SELECT l, r FROM lefts FULL JOIN rights ON lefts.k = rights.k;
tests:
  - name: a filtered SUM returns to NULL when its last row is deleted
    steps:
      - insert: {sales: [[Oslo, 5], [Oslo, 100]]}
        contents: {large_sales: [[Oslo, 100]], all_large_sales: [[100]]}
      - delete: {sales: [[Oslo, 100]]}
        contents: {large_sales: [[Oslo, null]], all_large_sales: [[null]]}
      - delete: {sales: [[Oslo, 5]]}
        contents: {large_sales: [], all_large_sales: [[null]]}
  - name: a full join pads with NULLs again after a key has come and gone
    steps:
      - insert: {lefts: [[1, a]]}
        contents: {both_sides: [[a, null]]}
      - insert: {rights: [[1, x], [1, y]]}
        contents: {both_sides: [[a, x], [a, y]]}
      - delete: {rights: [[1, x], [1, y]]}
        contents: {both_sides: [[a, null]]}
      - delete: {lefts: [[1, a]]}
        contents: {both_sides: []}
      - insert: {rights: [[1, x]]}
        contents: {both_sides: [[null, x]]}
      - insert: {lefts: [[1, b]]}
        contents: {both_sides: [[b, x]]}
      - delete: {lefts: [[1, b]]}
        changes: {both_sides: {delete: [[b, x]], insert: [[null, x]]}}
  - name: NULL keys never match
    steps:
      - insert: {lefts: [[null, a]], rights: [[null, x]]}
        contents: {both_sides: [[a, null], [null, x]]}
