sql: |
  CREATE TABLE t (id INT NOT NULL, xs INT ARRAY, m MAP<VARCHAR, INT>);
  CREATE TABLE shapes (id INT NOT NULL, corners ROW(x INT NULL, y INT NULL) ARRAY);
  CREATE VIEW elements AS SELECT id, x FROM t, UNNEST(xs) AS x;
  CREATE VIEW numbered AS SELECT id, x, n FROM t CROSS APPLY UNNEST(t.xs) WITH ORDINALITY AS e (x, n);
  CREATE VIEW kept AS SELECT id, x FROM t LEFT JOIN UNNEST(xs) AS e (x) ON TRUE;
  CREATE VIEW kept_if AS SELECT id, x FROM t LEFT JOIN UNNEST(xs) AS e (x) ON x > 5;
  CREATE VIEW entries AS SELECT id, e.key, e.value FROM t, UNNEST(m) AS e;
  CREATE VIEW side_by_side AS SELECT id, e.* FROM t, UNNEST(xs, m) AS e (x, k, v);
  CREATE VIEW fields AS SELECT id, c.x + c.y AS s FROM shapes, UNNEST(corners) AS c;
  CREATE VIEW constant AS SELECT * FROM UNNEST(ARRAY[3, 3]);
  CREATE VIEW collected AS
    SELECT id, ARRAY(SELECT x + id FROM UNNEST(xs) AS x WHERE x IS NOT NULL ORDER BY x DESC) AS ys
    FROM t;
  CREATE VIEW mapped AS SELECT MAP(SELECT 'n' || id, CARDINALITY(xs) FROM t) AS m;
tests:
  - name: arrays and maps that are full, empty and NULL
    steps:
      - insert:
          t: [[1, [5, null, 7], {a: 1}], [2, [], {b: 2, c: null}], [3, null, null]]
          shapes: [[1, [{x: 1, y: 2}, null]]]
        contents:
          elements: [[1, 5], [1, null], [1, 7]]
          numbered: [[1, 5, 1], [1, null, 2], [1, 7, 3]]
          kept: [[1, 5], [1, null], [1, 7], [2, null], [3, null]]
          kept_if: [[1, 7], [2, null], [3, null]]
          entries: [[1, a, 1], [2, b, 2], [2, c, null]]
          side_by_side:
            - [1, 5, a, 1]
            - [1, null, null, null]
            - [1, 7, null, null]
            - [2, null, b, 2]
            - [2, null, c, null]
          fields: [[1, 3], [1, null]]
          constant: [[3], [3]]
          collected: [[1, [8, 6]], [2, []], [3, []]]
          mapped: [[{n1: 3, n2: 0, n3: null}]]
      - delete: {t: [[1, [5, null, 7], {a: 1}]]}
        contents: {elements: [], kept_if: [[2, null], [3, null]], mapped: [[{n2: 0, n3: null}]]}
