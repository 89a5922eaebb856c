sql: |
  CREATE TABLE trade (k INT, t INT);
  CREATE TABLE quote (k INT, t BIGINT, price INT);
  CREATE VIEW priced AS
    SELECT a.k, a.t, b.price FROM trade a LEFT ASOF JOIN quote b MATCH_CONDITION (a.t >= b.t) ON a.k = b.k;
  CREATE VIEW next AS
    SELECT a.t, b.t AS later FROM trade a ASOF JOIN quote b MATCH_CONDITION b.t > a.t ON a.k = b.k;
tests:
  - name: the nearest row matches, even where its column is NULL
    steps:
      - insert:
          trade: [[1, 5], [1, 10], [1, 20], [1, null], [null, 10], [2, 10]]
          quote: [[1, 10, 100], [1, 15, null], [null, 1, 7], [2, null, 8]]
        contents:
          priced: [[1, 5, null], [1, 10, 100], [1, 20, null], [1, null, null], [null, 10, null], [2, 10, null]]
          next: [[5, 10], [10, 15]]
      - delete: {quote: [[1, 15, null]]}
        changes:
          priced: {delete: [[1, 20, null]], insert: [[1, 20, 100]]}
          next: {delete: [[10, 15]]}
