sql: |
  CREATE TABLE click (k INT, ts TIMESTAMP NOT NULL LATENESS INTERVAL 1 MINUTE, n INT);
  CREATE VIEW visits WITH ('emit_final' = 'window_end') AS
    SELECT k, window_end, COUNT(*) AS clicks, SUM(n) AS total
    FROM TABLE(SESSION(TABLE click, DESCRIPTOR(ts), DESCRIPTOR(k), INTERVAL 1 HOUR))
    GROUP BY k, window_end;
  CREATE TABLE keyed (id INT PRIMARY KEY, k INT, ts TIMESTAMP NOT NULL LATENESS INTERVAL 1 HOUR, n INT);
  CREATE LOCAL VIEW sessions AS
    SELECT * FROM TABLE(SESSION(TABLE keyed, DESCRIPTOR(ts), DESCRIPTOR(k), INTERVAL 1 MINUTE));
  CREATE VIEW ids AS SELECT window_end, COUNT(DISTINCT id) AS ids FROM sessions GROUP BY window_end;
  CREATE VIEW shares AS SELECT window_end, SUM(6 / n) AS total FROM sessions GROUP BY window_end;
tests:
  - name: a row links its neighbours, also as its own slice and when its argument fails
    steps:
      - insert:
          keyed:
            - [1, 1, "2024-01-01 00:00:00", 1]
            - [2, 1, "2024-01-01 00:00:40", 0]
            - [3, 1, "2024-01-01 00:01:20", 2]
        error: zero
        contents: {ids: [["2024-01-01 00:02:20", 3]], shares: [["2024-01-01 00:02:20", 9]]}

  - name: a session is final as soon as the waterline passes its end, also within a slice
    steps:
      - insert:
          click:
            - [1, "2024-01-01 09:50:00", 1]
            - [1, "2024-01-01 10:05:00", 2]
            - [1, "2024-01-01 10:10:00", 4]
      - insert: {click: [[2, "2024-01-01 11:10:30", 8]]}
        changes: {visits: {}}
      - insert: {click: [[2, "2024-01-01 11:11:01", 16]]}
        changes: {visits: {insert: [[1, "2024-01-01 11:10:00", 3, 7]]}}
