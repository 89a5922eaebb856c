# Inputs with no columns, with very many copies of a row, and with keys of unusual types.
sql: |
  CREATE TABLE t (x INT);
  CREATE TABLE keys (id INT, a INT ARRAY, u BIGINT UNSIGNED, s VARCHAR);
  CREATE VIEW no_columns AS SELECT COUNT(*) OVER () AS n, ROW_NUMBER() OVER () AS i FROM t;
  CREATE VIEW first_of_none AS SELECT 1 AS one FROM (SELECT x FROM t LIMIT 2);
  CREATE VIEW only_key AS SELECT DISTINCT ON (x) x FROM t ORDER BY x;
  CREATE LOCAL VIEW t4 AS SELECT a.x FROM t a, t b, t c, t d;
  CREATE LOCAL VIEW t16 AS SELECT a.x FROM t4 a, t4 b, t4 c, t4 d;
  CREATE VIEW copies AS SELECT DISTINCT x, RANK() OVER (ORDER BY x) AS r, COUNT(*) OVER (ORDER BY x) AS n FROM t16;
  CREATE VIEW few_copies AS SELECT x FROM t16 ORDER BY x DESC LIMIT 2 OFFSET 1000;
  CREATE VIEW by_types AS SELECT id,
    DENSE_RANK() OVER (ORDER BY a DESC) AS by_array,
    SUM(id) OVER (ORDER BY u RANGE 5 PRECEDING) AS by_unsigned,
    LAG(a) OVER (ORDER BY s, id) AS previous,
    LAG(NULL) OVER (ORDER BY id) AS nothing,
    LISTAGG(s, '+') OVER (ORDER BY id DESC) AS names,
    ARG_MAX(s, u) OVER (ORDER BY id ROWS 1 PRECEDING) AS best,
    VAR_POP(CAST(id AS DOUBLE)) OVER (ORDER BY id ROWS 1 PRECEDING) AS spread
  FROM keys;
tests:
  - name: copies are counted, not listed
    steps:
      - insert: {t: [[1], [1], [1], [2]]}
        contents:
          no_columns: [[4, 1], [4, 2], [4, 3], [4, 4]]
          first_of_none: [[1], [1]]
          only_key: [[1], [2]]
          copies: [[1, 1, 3221225472], [2, 3221225473, 4294967296]]
          few_copies: [[2], [2]]
      - delete: {t: [[1], [1], [2]]}
        contents: {no_columns: [[1, 1]], first_of_none: [[1]], copies: [[1, 1, 1]], few_copies: []}
  - name: any type is a key and a value
    steps:
      - insert:
          keys:
            - [1, [1, 2], 18446744073709551615, c]
            - [2, [1], 18446744073709551610, a text that is not inline]
            - [4, [1, 2], 0, b]
        contents:
          by_types:
            - [1, 1, 3, [1, 2], null, b+a text that is not inline+c, c, 0]
            - [2, 2, 2, null, null, b+a text that is not inline, c, 0.25]
            - [4, 1, 4, [1], null, b, a text that is not inline, 1]
