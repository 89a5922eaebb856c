sql: |
  CREATE TABLE moments (id INT, d DATE, t TIME, ts TIMESTAMP);
  CREATE TABLE numbers (id INT, b BIGINT, m DECIMAL(6, 2), f DOUBLE);
  CREATE VIEW by_time AS SELECT id,
    SUM(id) OVER (ORDER BY d RANGE INTERVAL '36' HOUR PRECEDING) AS days,
    SUM(id) OVER (ORDER BY t DESC RANGE INTERVAL '1' MINUTE PRECEDING) AS times,
    SUM(id) OVER (ORDER BY ts RANGE BETWEEN INTERVAL '1' SECOND FOLLOWING AND INTERVAL '1' DAY FOLLOWING) AS stamps
  FROM moments;
  CREATE VIEW by_number AS SELECT id,
    SUM(id) OVER (ORDER BY b RANGE BETWEEN 10 PRECEDING AND 10 FOLLOWING) AS bigs,
    SUM(id) OVER (ORDER BY m RANGE 0.255 PRECEDING) AS decimals,
    SUM(id) OVER (ORDER BY f DESC RANGE BETWEEN CURRENT ROW AND 1 FOLLOWING) AS doubles
  FROM numbers;
tests:
  - name: an offset of time counts in the column's own unit, and never reaches a NULL
    steps:
      - insert:
          moments:
            - [1, 2024-02-28, "00:00:00", "2024-01-01 00:00:00"]
            - [2, 2024-02-29, "00:01:00", "2024-01-01 00:00:01"]
            - [4, 2024-03-01, "23:59:30", "2024-01-02 00:00:01"]
            - [8, null, null, null]
        contents: {by_time: [[1, 1, 3, 2], [2, 3, 2, 4], [4, 6, 4, null], [8, 8, 8, 8]]}
  - name: a bound past the type's range is no error, and NaN is near only itself
    steps:
      - insert:
          numbers:
            - [1, -9223372036854775808, 1.00, NaN]
            - [2, 9223372036854775800, 1.25, 1.5]
            - [4, 9223372036854775807, 1.51, 0.5]
        contents: {by_number: [[1, 1, 1, 1], [2, 6, 3, 6], [4, 6, 4, 4]]}
