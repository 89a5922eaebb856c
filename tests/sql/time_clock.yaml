sql: |
  CREATE TABLE t (id INT, ts TIMESTAMP);
  CREATE VIEW recent AS SELECT id FROM t WHERE ts BETWEEN NOW() - INTERVAL 1 HOUR AND NOW();
  CREATE VIEW counted AS SELECT COUNT(*) FILTER (WHERE ts > NOW() - INTERVAL 1 HOUR) AS n FROM t;
  CREATE VIEW today AS SELECT id FROM t WHERE CAST(ts AS DATE) = CURRENT_DATE OR id = 9;
  CREATE VIEW ages AS SELECT id, TIMESTAMPDIFF(MINUTE, ts, NOW()) AS minutes FROM t WHERE id = 1;
  CREATE VIEW month AS SELECT id FROM t WHERE ts >= NOW() - INTERVAL 1 MONTH;
  CREATE VIEW clock AS VALUES (NOW());
  CREATE VIEW paired AS
    SELECT a.id, b.id AS other FROM t a LEFT JOIN t b ON a.id = b.id - 1 AND b.ts <= NOW();
tests:
  - name: rows enter and leave as the clock moves
    steps:
      - now: "2024-01-01 23:00:00"
        insert:
          t: [[1, "2024-01-01 22:00:00"], [2, "2024-01-01 23:30:00"], [3, "2023-01-01 00:00:00"], [9, null]]
        contents:
          recent: [[1]]
          counted: [[1]]
          today: [[1], [2], [9]]
          ages: [[1, 60]]
          clock: [["2024-01-01 23:00:00"]]
          paired: [[1, null], [2, 3], [3, null], [9, null]]
      - now: "2024-01-01 23:30:00"
        changes:
          recent: {delete: [[1]], insert: [[2]]}
          ages: {delete: [[1, 60]], insert: [[1, 90]]}
          paired: {delete: [[1, null]], insert: [[1, 2]]}
          today: {}
      - now: "2024-01-02 00:30:00"
        delete: {t: [[1, "2024-01-01 22:00:00"]]}
        contents: {recent: [[2]], counted: [[0]], today: [[9]], ages: []}

  - name: a month ago can move back at the end of a month
    steps:
      - now: "2023-03-30 23:00:00"
        insert: {t: [[1, "2023-02-28 12:00:00"]]}
        contents: {month: []}
      - now: "2023-03-31 01:00:00"
        contents: {month: [[1]]}
      - now: "2023-03-31 13:00:00"
        contents: {month: []}
