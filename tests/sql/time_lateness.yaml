sql: |
  CREATE TABLE purchase (ts TIMESTAMP LATENESS INTERVAL 1 HOUR, amount INT);
  CREATE TABLE reading (id INT PRIMARY KEY, n INT LATENESS 10, note VARCHAR);
  CREATE LOCAL VIEW daily AS
    SELECT TIMESTAMP_TRUNC(ts, DAY) AS d, SUM(amount) AS total FROM purchase GROUP BY 1;
  CREATE VIEW final WITH ('emit_final' = 'd') AS SELECT * FROM daily;
  CREATE VIEW readings AS SELECT * FROM reading;
  CREATE VIEW errors AS SELECT table_or_view_name, message FROM error_view;
tests:
  - name: a day is final once the waterline has left it
    steps:
      - insert: {purchase: [["2020-01-01 01:00:00", 10], ["2020-01-01 02:00:00", 10]]}
        changes: {final: {}, daily: {insert: [["2020-01-01 00:00:00", 20]]}}
      - insert: {purchase: [["2020-01-02 00:00:00", 10], [null, 7]]}
        changes: {final: {}}
      - insert: {purchase: [["2020-01-02 01:00:00", 10]]}
        changes: {final: {insert: [["2020-01-01 00:00:00", 20]]}}

  - name: rows are judged one by one, and the threshold itself is not late
    steps:
      - insert:
          purchase:
            - ["2020-01-01 02:00:00", 1]
            - ["2020-01-01 01:00:00", 2]
            - ["2020-01-01 00:59:59", 4]
        rejects: 1
        contents: {daily: [["2020-01-01 00:00:00", 3]], errors: [[purchase, Late value]]}
      - insert: {purchase: [["2020-01-01 03:00:00", 8]]}
        delete: {purchase: [["2020-01-01 01:00:00", 2], ["2020-01-01 02:00:00", 1]]}
        rejects: 1
        contents: {daily: [["2020-01-01 00:00:00", 10]]}

  - name: a delete that waits is rejected by the step whose waterline passes it
    steps:
      - insert:
          purchase: [["2020-01-01 02:00:00", 1], ["2020-01-01 02:00:00", 2], ["2020-01-01 02:00:00", 4]]
        delete: {purchase: [["2020-01-01 02:00:00", 8], ["2020-01-01 02:30:00", 16]]}
      - insert: {purchase: [["2020-01-01 03:10:00", 32]]}
        rejects: 1
      - insert: {purchase: [["2020-01-01 02:30:00", 16]]}
        contents: {daily: [["2020-01-01 00:00:00", 39]]}

  - name: one wild time makes nothing late, first or later
    steps:
      - insert:
          purchase:
            - ["2999-01-01 00:00:00", 1]
            - ["2020-01-01 10:00:00", 2]
            - ["2020-01-01 10:01:00", 4]
            - ["2999-01-01 00:00:00", 8]
      - insert: {purchase: [["2020-01-01 10:02:00", 16]]}
        contents: {final: [], daily: [["2020-01-01 00:00:00", 22], ["2999-01-01 00:00:00", 9]]}

  - name: the next record confirms a jump
    steps:
      - insert: {purchase: [["2020-01-01 10:00:00", 1], ["2020-01-01 10:00:00", 1]]}
      - insert: {purchase: [["2020-03-01 10:00:00", 2]]}
        changes: {final: {}}
      - insert: {purchase: [["2020-03-01 10:00:01", 4], ["2020-01-01 10:00:01", 8]]}
        rejects: 1
        changes: {final: {insert: [["2020-01-01 00:00:00", 2]]}}

  - name: a keyed row behind the waterline can no longer change
    steps:
      - insert: {reading: [[1, 100, a], [2, 105, b], [3, null, c]]}
      - insert: {reading: [[4, 115, d], [1, 116, a], [2, 117, b]]}
        rejects: 2
      - update: {reading: [{id: 1, note: x}, {id: 4, note: y}]}
        delete: {reading: [[2], [3]]}
        rejects: 2
        contents: {readings: [[1, 100, a], [2, 105, b], [4, 115, y]]}
