sql: |
  CREATE TABLE a (small INT, whole DECIMAL(38, 0), s VARCHAR);
  CREATE TABLE b (big BIGINT, cents DECIMAL(10, 2), s VARCHAR(3));
  CREATE VIEW integers AS SELECT small FROM a JOIN b ON small = big;
  CREATE VIEW integer_and_decimal AS SELECT small FROM a JOIN b ON small = cents;
  CREATE VIEW decimals_without_common_type AS SELECT whole FROM a JOIN b ON whole = cents;
  CREATE VIEW nulls_match AS SELECT small, big FROM a JOIN b ON a.s IS NOT DISTINCT FROM b.s;
tests:
  - name: keys of different types match by value
    steps:
      - insert:
          a: [[2, 2, x], [200, 99999999999999999999999999999999999999, null]]
          b: [[2, 2.00, x], [4294967298, 2.01, null], [null, null, y]]
        contents:
          integers: [[2]]
          integer_and_decimal: [[2]]
          decimals_without_common_type: [[2]]
          nulls_match: [[2, 2], [200, 4294967298]]
