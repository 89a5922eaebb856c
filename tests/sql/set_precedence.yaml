sql: |
  CREATE TABLE a (x INT);
  CREATE TABLE b (x DECIMAL(4, 1));
  CREATE VIEW intersect_first AS TABLE a UNION ALL TABLE b INTERSECT VALUES 2.5;
  CREATE VIEW left_to_right AS TABLE a UNION TABLE b UNION ALL VALUES 1;
  CREATE VIEW parenthesized AS TABLE a EXCEPT ALL (TABLE b MINUS VALUES (NULL));
  CREATE VIEW with_null AS SELECT NULL AS x UNION SELECT x FROM a;
tests:
  - name: set operations group as written, and widen their columns
    steps:
      - insert: {a: [[1], [1], [null]], b: [[1.0], [2.5], [null]]}
        contents:
          intersect_first: [[1], [1], [null], [2.5]]
          left_to_right: [[1], [1], [2.5], [null]]
          parenthesized: [[1], [null]]
          with_null: [[1], [null]]
      - delete: {a: [[1], [null]]}
        changes:
          left_to_right: {}
          parenthesized: {delete: [[1], [null]]}
          with_null: {}
