sql: |
  CREATE TABLE priced (ts TIMESTAMP, x DECIMAL(18, 8), n INT);
  CREATE VIEW hopped AS
    SELECT AVG(x), SUM(10 / n) FROM TABLE(HOP(TABLE priced, DESCRIPTOR(ts), INTERVAL 1 HOUR, INTERVAL 2 HOURS))
    GROUP BY window_end;
  CREATE TABLE times (t TIME NOT NULL LATENESS INTERVAL 2 HOURS);
  CREATE VIEW hours AS SELECT CEIL(t TO HOUR), COUNT(*) FROM times GROUP BY 1;
  CREATE TABLE floats (x DOUBLE LATENESS 5);
  CREATE VIEW counted AS SELECT COUNT(*) FROM floats;
  CREATE TABLE events (ts TIMESTAMP LATENESS INTERVAL 1 HOUR, s VARCHAR);
  CREATE VIEW coming AS SELECT s FROM events WHERE ts > NOW() AND CAST(s AS INT) > 0;
  CREATE TABLE days (d DATE NOT NULL LATENESS INTERVAL 0 DAYS);
  CREATE VIEW near AS SELECT COUNT(*) FROM days a JOIN days b ON a.d BETWEEN b.d AND b.d + INTERVAL 2 DAYS;
tests:
  - name: slices keep an average's digits, and skip rows that are in no window
    steps:
      - insert:
          priced: [["2024-01-01 10:00:00", 0.00000042, 5], ["2024-01-01 10:30:00", 0.00000001, 5], [null, 1, 0]]
        contents: {hopped: [[0.00000021, 4], [0.00000021, 4]]}

  - name: a time of day that is rounded up wraps around
    steps:
      - insert: {times: [["22:10:00"], ["23:10:00"]]}
      - insert: {times: [["23:20:00"]]}
      - insert: {times: [["23:30:00"]]}
        contents: {hours: [["23:00:00", 1], ["00:00:00", 3]]}

  - name: NaN and infinity make nothing late
    steps:
      - insert: {floats: [[1], [NaN], [Infinity], [2]]}
        contents: {counted: [[4]]}

  - name: deleting a wild row does not confirm it, and the clock guards a cast
    steps:
      - now: "2024-06-01 00:00:00"
        insert: {events: [["2024-01-01 00:00:00", x], ["2024-01-01 00:00:00", x], ["2099-01-01 00:00:00", "1"]]}
        contents: {coming: [["1"]]}
      - delete: {events: [["2099-01-01 00:00:00", "1"]]}
      - insert: {events: [["2024-01-01 00:00:00", x]]}
        contents: {coming: []}

  - name: a join on dates keeps the rows that are still in reach
    steps:
      - insert: {days: [["2024-01-01"], ["2024-01-02"], ["2024-01-03"]]}
      - insert: {days: [["2024-01-03"], ["2024-01-04"], ["2024-01-05"]]}
      - insert: {days: [["2024-01-05"]]}
        contents: {near: [[25]]}
