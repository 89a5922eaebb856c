sql: |
  CREATE TABLE t (id INT, a INT ARRAY, m MAP<VARCHAR, INT>);
  CREATE TABLE sizes (n INT);
  CREATE VIEW elements AS SELECT id, x, i FROM t, UNNEST(a) WITH ORDINALITY AS u (x, i);
  CREATE VIEW padded AS SELECT id, x, i FROM t LEFT JOIN UNNEST(a) WITH ORDINALITY AS u (x, i) ON TRUE;
  CREATE VIEW entries AS SELECT id, k, v FROM t, UNNEST(m) AS u (k, v);
  CREATE VIEW many AS
    SELECT COUNT(*) AS n, SUM(x) AS total, MAX(i) AS most
    FROM sizes, UNNEST(ARRAY_REPEAT(n, n)) WITH ORDINALITY AS u (x, i);
  CREATE VIEW reached AS
    WITH RECURSIVE r (id) AS (SELECT 1 UNION SELECT x FROM r JOIN t USING (id), UNNEST(a) AS u (x))
    SELECT * FROM r;
tests:
  - name: each copy of a row gives each element, and an empty collection none
    steps:
      - insert: {t: [[1, [2, null], {b: 1, a: null}], [2, [], null], [3, null, {}], [4, [1], {}], [4, [1], {}]]}
        contents:
          elements: [[1, 2, 1], [1, null, 2], [4, 1, 1], [4, 1, 1]]
          padded: [[1, 2, 1], [1, null, 2], [2, null, null], [3, null, null], [4, 1, 1], [4, 1, 1]]
          entries: [[1, a, null], [1, b, 1]]
          reached: [[1], [2], [null]]
      - delete: {t: [[1, [2, null], {b: 1, a: null}], [2, [], null]]}
        changes:
          padded: {delete: [[1, 2, 1], [1, null, 2], [2, null, null]]}
          reached: {delete: [[2], [null]]}
  - name: an array may be longer than a batch
    steps:
      - insert: {sizes: [[3], [5000]]}
        contents: {many: [[5003, 25000009, 5000]]}
      - delete: {sizes: [[5000]]}
        contents: {many: [[3, 9, 3]]}
