CREATE TABLE log (line VARCHAR NOT NULL);

-- The nth field of a line in the common or combined log format, or NULL for any other line.
-- The fields are: 1 client, 2 time, 3 zone, 4 method, 5 path, 6 status.
CREATE FUNCTION field(line VARCHAR, n INT) RETURNS VARCHAR
AS REGEXP_EXTRACT(line, '^(\S+) \S+ \S+ \[(\S+) (\S+)\] "(\S+) ([^ ?"]+)[^"]*" ([0-9]{3}) ', n);

CREATE LOCAL VIEW parsed AS
SELECT line,
       CONVERT_TIMEZONE(field(line, 3), 'UTC', PARSE_TIMESTAMP('%d/%b/%Y:%H:%M:%S', field(line, 2))) AS at,
       field(line, 1) AS client,
       field(line, 4) AS method,
       field(line, 5) AS path,
       CAST(field(line, 6) AS INT) AS status
FROM log;

CREATE VIEW requests AS SELECT * EXCLUDE (line) FROM parsed WHERE at IS NOT NULL;
CREATE VIEW unparsed AS SELECT line FROM parsed WHERE at IS NULL;

-- A server logs a request when it ends, so slow ones are out of order.
LATENESS requests.at INTERVAL 30 SECONDS;

-- emit_final holds a minute's row back until no more requests can arrive for that minute.
CREATE VIEW alerts WITH ('emit_final' = 'minute') AS
SELECT TIMESTAMP_TRUNC(at, MINUTE) AS minute,
       path || ' failed ' || COUNT(*) FILTER (WHERE status >= 500) || ' of ' || COUNT(*) || ' requests' AS text
FROM requests
GROUP BY minute, path
HAVING COUNT(*) FILTER (WHERE status >= 500) >= CAST(PARAM('MIN_ERRORS') AS INT);
