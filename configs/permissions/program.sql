CREATE TABLE person (name VARCHAR PRIMARY KEY);

-- A member is a person or another group.
CREATE TABLE member (name VARCHAR, group_name VARCHAR, PRIMARY KEY (name, group_name));

-- A file or a folder.
CREATE TABLE resource (name VARCHAR PRIMARY KEY, parent VARCHAR);

-- The level is 'read' or 'write'.
CREATE TABLE grants (holder VARCHAR, resource VARCHAR, level VARCHAR NOT NULL, PRIMARY KEY (holder, resource));

-- Each person, with themselves and every group that they are in.
DECLARE RECURSIVE VIEW acts_as (person VARCHAR NOT NULL, holder VARCHAR NOT NULL);
CREATE LOCAL VIEW acts_as AS
SELECT name AS person, name AS holder FROM person
UNION
SELECT a.person, m.group_name FROM acts_as a JOIN member m ON m.name = a.holder;

-- Each grant, on its resource and on everything under it.
DECLARE RECURSIVE VIEW inherited (holder VARCHAR NOT NULL, resource VARCHAR NOT NULL, level VARCHAR NOT NULL);
CREATE LOCAL VIEW inherited AS
SELECT * FROM grants
UNION
SELECT i.holder, r.name, i.level FROM inherited i JOIN resource r ON r.parent = i.resource;

CREATE MATERIALIZED VIEW access AS
SELECT person, resource, CASE WHEN BOOL_OR(level = 'write') THEN 'write' ELSE 'read' END AS level
FROM acts_as JOIN inherited USING (holder)
GROUP BY person, resource
ORDER BY person, resource;
