# Every view divides by `d`, in a place that the rows with d = 0 must not reach.
sql: |
  CREATE TABLE t (id INT, n INT, d INT);
  CREATE TABLE u (id INT, q INT);
  CREATE VIEW guard_last AS SELECT id FROM t WHERE n / d > 1 AND d <> 0;
  CREATE VIEW guard_that_can_fail AS SELECT id FROM t WHERE n / d > 1 AND d + 1 <> 1;
  CREATE VIEW guard_inside AS SELECT id FROM (SELECT * FROM t WHERE d <> 0) s WHERE n / d > 1;
  CREATE VIEW guard_outside AS
    SELECT id FROM (SELECT id, d, n / d AS q FROM t) s WHERE q > 1 AND d <> 0;
  CREATE VIEW by_case AS SELECT id FROM t WHERE CASE WHEN d = 0 THEN FALSE ELSE n / d > 1 END;
  CREATE VIEW by_join AS SELECT t.id FROM t JOIN u ON t.id = u.id WHERE n / d > 1;
  CREATE VIEW by_last_join AS
    SELECT a.id FROM t a, t b, u WHERE a.id = b.id AND a.n / b.d > 1 AND b.id = u.id;
  CREATE VIEW by_other_key AS SELECT t.id FROM t JOIN u ON n / d = q AND t.id = u.id;
  CREATE VIEW only_key AS SELECT t.id FROM t JOIN u ON n / d = q AND d <> 0;
  CREATE VIEW only_key_with_failing_guard AS
    SELECT t.id FROM t, u, u v WHERE n / d = u.q AND d + 1 <> 1 AND t.id + 0 = v.id;
  CREATE VIEW only_key_of_outer_join AS SELECT t.id, q FROM t LEFT JOIN u ON n / d = q AND d <> 0;
  CREATE VIEW by_outer_join AS SELECT u.id, n FROM u LEFT JOIN t ON t.id = u.id AND n / d > 1;
  CREATE VIEW by_having AS SELECT n FROM t GROUP BY n, d HAVING n / d > 1 AND MIN(id) = 1;
  CREATE VIEW by_aggregate_filter AS SELECT SUM(n / d) FILTER (WHERE d <> 0) AS total FROM t;
  CREATE VIEW by_except AS
    SELECT n FROM (SELECT n, d FROM t EXCEPT SELECT n, 0 FROM t) s WHERE n / d > 1;
tests:
  - name: a row that is excluded raises no error
    steps:
      - insert: {t: [[1, 6, 3], [2, 7, 0]], u: [[1, 2]]}
        contents:
          guard_last: [[1]]
          guard_that_can_fail: [[1]]
          guard_inside: [[1]]
          guard_outside: [[1]]
          by_case: [[1]]
          by_join: [[1]]
          by_last_join: [[1]]
          by_other_key: [[1]]
          only_key: [[1]]
          only_key_with_failing_guard: [[1]]
          only_key_of_outer_join: [[1, 2], [2, null]]
          by_outer_join: [[1, 6]]
          by_having: [[6]]
          by_aggregate_filter: [[2]]
          by_except: [[6]]
      - delete: {t: [[2, 7, 0]]}
        changes: {only_key_of_outer_join: {delete: [[2, null]]}, by_join: {}}
  - name: a row raises its error once a join lets it through
    steps:
      - insert: {t: [[2, 7, 0]]}
        contents: {by_join: []}
      - insert: {u: [[2, 2]]}
        error: division by zero
