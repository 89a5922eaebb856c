sql: |
  CREATE TABLE t (k INT, ts TIMESTAMP);
  CREATE VIEW tumbled AS
    SELECT window_start, COUNT(*) FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL 10 MINUTES, INTERVAL 5 MINUTES))
    GROUP BY window_start;
  CREATE VIEW grouped AS
    SELECT TUMBLE_END(ts, INTERVAL 1 HOUR), COUNT(*) FROM t GROUP BY TUMBLE(ts, INTERVAL 1 HOUR);
  CREATE VIEW hopped AS
    SELECT k, CAST(window_start AS TIME), CAST(window_end AS TIME)
    FROM TABLE(HOP(DATA => TABLE t, TIMECOL => DESCRIPTOR(ts), SLIDE => INTERVAL 2 MINUTES, SIZE => INTERVAL 5 MINUTES));
  CREATE VIEW sessions AS
    SELECT k, CAST(window_start AS TIME), CAST(window_end AS TIME), COUNT(*)
    FROM TABLE(SESSION(TABLE t, DESCRIPTOR(ts), DESCRIPTOR(k), INTERVAL 10 MINUTES))
    GROUP BY k, window_start, window_end;
tests:
  - name: a row is in every window that covers it, also before 1970
    steps:
      - insert: {t: [[1, "1969-12-31 10:04:00"], [2, "1969-12-31 10:05:00"], [3, null]]}
        contents:
          tumbled: [["1969-12-31 09:55:00", 1], ["1969-12-31 10:05:00", 1]]
          grouped: [["1969-12-31 11:00:00", 2], [null, 1]]
          hopped:
            - [1, "10:00:00", "10:05:00"]
            - [1, "10:02:00", "10:07:00"]
            - [1, "10:04:00", "10:09:00"]
            - [2, "10:02:00", "10:07:00"]
            - [2, "10:04:00", "10:09:00"]

  - name: a row joins two sessions, and its delete parts them
    steps:
      - insert: {t: [[1, "2024-01-01 10:00:00"], [1, "2024-01-01 10:10:00"], [null, "2024-01-01 10:05:00"]]}
        contents:
          sessions: [[1, "10:00:00", "10:10:00", 1], [1, "10:10:00", "10:20:00", 1], [null, "10:05:00", "10:15:00", 1]]
      - insert: {t: [[1, "2024-01-01 10:05:00"]]}
        contents: {sessions: [[1, "10:00:00", "10:20:00", 3], [null, "10:05:00", "10:15:00", 1]]}
      - delete: {t: [[1, "2024-01-01 10:05:00"], [null, "2024-01-01 10:05:00"]]}
        contents: {sessions: [[1, "10:00:00", "10:10:00", 1], [1, "10:10:00", "10:20:00", 1]]}
