-- Unquoted columns match Kinetica's, and the fields of records, in any case.
CREATE TABLE points (x REAL, y REAL, timestamp TIMESTAMP, text VARCHAR);

CREATE VIEW exported AS SELECT * FROM points;
