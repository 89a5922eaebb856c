sql: |
  CREATE TABLE t (k INT, n TINYINT, s VARCHAR);
  CREATE VIEW of_null AS
    SELECT SUM(NULL) AS a, AVG(NULL) AS b, MAX(NULL) AS c, STDDEV(NULL) AS d, BIT_OR(NULL) AS e,
           MEDIAN(NULL) AS f, LISTAGG(NULL) AS g, COUNT(NULL) AS h, EVERY(NULL) AS i FROM t;
  CREATE VIEW lists AS SELECT ARRAY_AGG(n) AS ns, ARRAY_AGG(s) AS ss FROM t;
  CREATE VIEW ordered AS
    SELECT ARRAY_AGG(s IGNORE NULLS ORDER BY n DESC NULLS FIRST) AS a,
           STRING_AGG(DISTINCT s, '' ORDER BY s DESC) AS b,
           LISTAGG(n) WITHIN GROUP (ORDER BY k DESC) AS c FROM t;
  CREATE VIEW picks AS SELECT ARG_MIN(k, n) AS a, ARG_MAX(s, n) AS b, MODE(s) AS c FROM t;
  CREATE VIEW per_key AS
    SELECT SUM(n) WITHIN DISTINCT (k) AS a, COUNT(*) WITHIN DISTINCT (s) AS b,
           BIT_XOR(DISTINCT n) AS c, COUNTIF(DISTINCT n > 2) AS d FROM t;

  CREATE TABLE small (n TINYINT);
  CREATE VIEW spread AS SELECT VAR_SAMP(n) AS v, STDDEV(n) AS s FROM small;
  CREATE VIEW only_one AS SELECT SINGLE_VALUE(n) FILTER (WHERE n < 0) AS n FROM small;

  CREATE TABLE floats (x DOUBLE);
  CREATE VIEW float_spread AS SELECT VAR_POP(x) AS v, MEDIAN(x) AS m FROM floats;

  CREATE TABLE bits (b VARBINARY, u BIGINT UNSIGNED, i TINYINT);
  CREATE VIEW folded AS
    SELECT BIT_AND(b) AS a, BIT_OR(b) AS o, BIT_XOR(b) AS x, BIT_AND(u) AS u, BIT_OR(i) AS i FROM bits;

  CREATE TABLE others (d DATE, id UUID, a INT ARRAY, u BIGINT UNSIGNED);
  CREATE VIEW of_others AS
    SELECT MEDIAN(d) AS d, MAX(id) AS id, MIN(a) AS a, AVG(u) AS u, STDDEV_POP(u) AS s,
           CAST(SUM((d - DATE '2020-01-01') DAYS) AS INT) AS days FROM others;
tests:
  - name: no rows
    steps:
      - contents:
          of_null: [[null, null, null, null, null, null, null, 0, null]]
          lists: [[[], []]]
          ordered: [[[], null, null]]
          picks: [[null, null, null]]

  - name: lists line up, NULLs sort as asked, and ties break on the value
    steps:
      - insert: {t: [[1, 5, b], [1, 5, b], [2, 5, a], [3, null, c], [4, 2, null]]}
        contents:
          of_null: [[null, null, null, null, null, null, null, 0, null]]
          lists: [[[null, 2, 5, 5, 5], [c, null, a, b, b]]]
          ordered: [[[c, a, b, b], cba, "2,5,5,5"]]
          picks: [[4, b, b]]
          per_key: [[12, 4, 7, 3]]
      - delete: {t: [[1, 5, b], [4, 2, null]]}
        contents:
          lists: [[[null, 5, 5], [c, a, b]]]
          picks: [[1, b, a]]
          per_key: [[10, 3, 5, 2]]
      - delete: {t: [[1, 5, b], [2, 5, a]]}
        contents: {ordered: [[[c], c, null]], picks: [[3, c, c]]}

  - name: a variance of integers truncates as Feldera's does, and only its result can overflow
    steps:
      - insert: {small: [[102]]}
        contents: {spread: [[null, null]]}
      - insert: {small: [[103]]}
        contents: {spread: [[1, 1]]}
      - insert: {small: [[0]]}
        error: overflow in VAR_SAMP(n)

  - name: a single value
    steps:
      - insert: {small: [[-1], [2]]}
        contents: {only_one: [[-1]]}
      - insert: {small: [[-1]]}
        error: more than one row

  - name: an infinity or a huge value leaves no trace
    steps:
      - insert: {floats: [[1], [2], [1e150], [Infinity]]}
        contents: {float_spread: [[NaN, 5e149]]}
      - delete: {floats: [[1e150], [Infinity]]}
        contents: {float_spread: [[0.25, 1.5]]}

  - name: bits
    steps:
      - insert: {bits: [["f00f", 18446744073709551615, -128], ["3c0f", 9223372036854775809, 1]]}
        contents: {folded: [["300f", "fc0f", "cc00", 9223372036854775809, -127]]}
      - delete: {bits: [["f00f", 18446744073709551615, -128]]}
        contents: {folded: [["3c0f", "3c0f", "3c0f", 9223372036854775809, 1]]}
      - insert: {bits: [["01", null, null], ["010203", null, null]]}
        error: values of different lengths

  - name: other types
    steps:
      - insert:
          others:
            - ["2020-01-02", f0000000-0000-0000-0000-000000000000, [1, 2], 18446744073709551615]
            - ["2020-01-05", 10000000-0000-0000-0000-000000000000, [1], 18446744073709551611]
        contents:
          of_others:
            - ["2020-01-03 12:00:00", f0000000-0000-0000-0000-000000000000, [1], 18446744073709551613, 2, 5]
