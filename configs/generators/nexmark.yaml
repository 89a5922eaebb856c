# Nexmark's fourth query, over generated events:
#
#   feldera-run configs/generators/nexmark.yaml --final
#   feldera-run configs/generators/nexmark.yaml --final --set EVENTS=100000000
description: The average winning bid in each category
parameters:
  EVENTS: {default: "1000000", description: "People, auctions and bids together."}

sql: |
  CREATE TABLE auction (
    id BIGINT, itemName VARCHAR, description VARCHAR, initialBid BIGINT, reserve BIGINT,
    date_time TIMESTAMP, expires TIMESTAMP, seller BIGINT, category BIGINT, extra VARCHAR
  );
  CREATE TABLE bid (
    auction BIGINT, bidder BIGINT, price BIGINT, channel VARCHAR, url VARCHAR,
    date_time TIMESTAMP, extra VARCHAR
  );

  CREATE LOCAL VIEW winning_bid AS
  SELECT a.id, a.category, MAX(b.price) AS price
  FROM auction a JOIN bid b ON a.id = b.auction
  WHERE b.date_time BETWEEN a.date_time AND a.expires
  GROUP BY a.id, a.category;

  CREATE VIEW category_price AS
  SELECT category, AVG(price) AS price FROM winning_bid GROUP BY category;

connectors:
  - table: auction
    transport: {name: nexmark, config: {table: auction}}
  - table: bid
    transport: {name: nexmark, config: {table: bid, options: {events: "${EVENTS}"}}}
  - view: category_price
    transport: {name: stdout_output}
