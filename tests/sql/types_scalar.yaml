sql: |
  CREATE TABLE n (
    a TINYINT UNSIGNED, b SMALLINT UNSIGNED, c INT UNSIGNED, d BIGINT UNSIGNED, signed INT);
  CREATE VIEW kept AS SELECT DISTINCT a, b, c, d FROM n;
  CREATE VIEW compared AS SELECT c > signed AS c, d > signed AS d, a = -1 AS a FROM n;
  CREATE VIEW converted AS
    SELECT SAFE_CAST(d AS BIGINT) AS narrow, SAFE_CAST(signed AS UNSIGNED) AS unsigned,
           CAST(CAST(d AS VARCHAR) AS BIGINT UNSIGNED) AS text, CAST(d AS VARBINARY) AS bytes,
           SAFE_CAST(CAST(d AS DOUBLE) AS BIGINT UNSIGNED) AS rounded
    FROM n;
  CREATE TABLE e (id UUID PRIMARY KEY, at TIMESTAMP WITH TIME ZONE);
  CREATE VIEW ids AS
    SELECT CAST(id AS VARCHAR) AS text, CAST(CAST(id AS VARBINARY) AS UUID) = id AS same,
           id > '{7FFFFFFFffffffffffffffffffffffff}' AS high, SAFE_CAST(CAST(id AS BINARY(4)) AS UUID) AS cut
    FROM e;
  CREATE VIEW instants AS
    SELECT CAST(at AS VARCHAR) AS text, CAST(at AS DATE) AS day, CAST(at AS DOUBLE) AS millis,
           at = TIMESTAMP WITH TIME ZONE '2020-01-01 19:00:00.0005 America/New_York' AS same,
           at > TIMESTAMP '2020-01-02 00:00:00' AS later
    FROM e;
  CREATE TABLE r (x REAL, months INT);
  CREATE VIEW rounded AS
    SELECT x = 0.1 AS as_real, x = 0.1e0 AS as_double, CAST(x * 15 AS TIMESTAMP) AS moment,
           CAST(CAST(INTERVAL months MONTHS AS INTERVAL YEAR) AS VARCHAR) AS years
    FROM r;
tests:
  - name: what a comparison or a cast rounds
    steps:
      - insert: {r: [[0.1, -11], [null, -12]]}
        contents: {rounded: [[true, false, "1970-01-01 00:00:00.001", "+0"], [null, null, null, "-1"]]}
  - name: unsigned values keep their range in state, and compare with negative ones
    steps:
      - insert: {n: [[255, 65535, 4294967295, 18446744073709551615, -1], [0, null, 1, 2, 3]]}
        contents:
          kept: [[255, 65535, 4294967295, 18446744073709551615], [0, null, 1, 2]]
          compared: [[true, true, false], [false, false, false]]
          converted:
            - [null, null, 18446744073709551615, ffffffffffffffff, null]
            - [2, 3, 2, "0000000000000002", 2]
      - delete: {n: [[255, 65535, 4294967295, 18446744073709551615, -1]]}
        contents: {kept: [[0, null, 1, 2]]}
  - name: UUIDs and zoned timestamps
    steps:
      - insert:
          e:
            - [823E4567e89b12d3a456426655440000, "2020-01-02T01:00:00.0005+01:00"]
            - [123e4567-e89b-12d3-a456-426655440000, null]
        contents:
          ids:
            - [823e4567-e89b-12d3-a456-426655440000, true, true, null]
            - [123e4567-e89b-12d3-a456-426655440000, true, false, null]
          instants:
            - ["2020-01-02 00:00:00.000500 +00:00", 2020-01-02, 1577923200000, true, true]
            - [null, null, null, null, null]
      - delete: {e: [[823e4567-e89b-12d3-a456-426655440000]]}
        contents: {instants: [[null, null, null, null, null]]}
