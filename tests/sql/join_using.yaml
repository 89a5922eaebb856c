sql: |
  CREATE TABLE a (x VARCHAR, k INT NOT NULL);
  CREATE TABLE b (k BIGINT NOT NULL, y VARCHAR);
  CREATE TABLE c (k INT, z VARCHAR);
  CREATE VIEW natural_inner AS SELECT * FROM a NATURAL JOIN b;
  CREATE VIEW right_using AS SELECT k, a.k AS left_k FROM a RIGHT JOIN b USING (k);
  CREATE VIEW full_using AS SELECT * FROM a FULL JOIN b USING (k) FULL JOIN c USING (k);
  CREATE VIEW aliased AS SELECT j.k, j.y FROM (a LEFT JOIN b USING (k)) AS j;
  CREATE VIEW after_comma AS SELECT x, y, z FROM a, b JOIN c ON c.k = a.k + b.k;
tests:
  - name: a shared column has the value of whichever side is present
    steps:
      - insert: {a: [[a1, 1], [a2, 2]], b: [[2, b2], [3, b3]], c: [[3, c3], [null, c0]]}
        contents:
          natural_inner: [[2, a2, b2]]
          right_using: [[2, 2], [3, null]]
          full_using: [[1, a1, null, null], [2, a2, b2, null], [3, null, b3, c3], [null, null, null, c0]]
          aliased: [[1, null], [2, b2]]
          after_comma: [[a1, b2, c3]]
      - delete: {a: [[a2, 2]]}
        changes:
          natural_inner: {delete: [[2, a2, b2]]}
          right_using: {delete: [[2, 2]], insert: [[2, null]]}
          full_using: {delete: [[2, a2, b2, null]], insert: [[2, null, b2, null]]}
          after_comma: {}
