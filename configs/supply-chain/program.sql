-- Which vendor sells each part for the least?

CREATE TABLE part (
    id   BIGINT NOT NULL PRIMARY KEY,
    name VARCHAR
);

CREATE TABLE vendor (
    id      BIGINT NOT NULL PRIMARY KEY,
    name    VARCHAR,
    address VARCHAR
);

-- One row for each offer.
CREATE TABLE price (
    part   BIGINT NOT NULL,
    vendor BIGINT NOT NULL,
    price  DECIMAL(12, 0)
);

CREATE VIEW low_price AS
SELECT part, MIN(price) AS price
FROM price
GROUP BY part;

-- The offers that match their part's lowest price. Quoted names keep their case in the output.
CREATE VIEW preferred_vendor AS
SELECT part.id     AS "PART_ID",
       part.name   AS "PART_NAME",
       vendor.id   AS "VENDOR_ID",
       vendor.name AS "VENDOR_NAME",
       offer.price AS "PRICE"
FROM low_price
JOIN price AS offer ON offer.part = low_price.part AND offer.price = low_price.price
JOIN part ON part.id = offer.part
JOIN vendor ON vendor.id = offer.vendor;
