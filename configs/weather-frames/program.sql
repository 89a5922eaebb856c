CREATE TYPE reading AS (taken TIMESTAMP, celsius DECIMAL(5, 2), humidity TINYINT UNSIGNED);
CREATE TYPE frame AS (station VARCHAR, readings reading ARRAY);

-- Defined in frames.c.
CREATE FUNCTION decode_frame(data VARBINARY NOT NULL) RETURNS frame NOT NULL;

CREATE FUNCTION fahrenheit(celsius DECIMAL(5, 2)) RETURNS DECIMAL(5, 2) AS celsius * 1.8 + 32;

CREATE TABLE uplink (data VARBINARY NOT NULL);

CREATE LOCAL VIEW frames AS SELECT decode_frame(data) AS frame FROM uplink;

CREATE LOCAL VIEW readings AS
SELECT f.frame.station, r.taken, r.celsius, r.humidity
FROM frames AS f, UNNEST(f.frame.readings) AS r (taken, celsius, humidity);

CREATE VIEW stations AS
SELECT station,
       COUNT(*) AS readings,
       fahrenheit(MAX(celsius)) AS peak_fahrenheit,
       ARG_MAX(taken, celsius) AS peak_time,
       MEDIAN(humidity) AS median_humidity
FROM readings
GROUP BY station;
