# A thousand made-up orders at once, and then five a second until it is stopped:
#
#   feldera-run configs/generators/datagen.yaml
description: Revenue for each product

sql: |
  CREATE TABLE orders (
    id BIGINT NOT NULL PRIMARY KEY,
    customer VARCHAR,
    product VARCHAR NOT NULL,
    amount DECIMAL(8, 2) NOT NULL
  );

  CREATE VIEW revenue AS
  SELECT product, COUNT(*) AS orders, COUNT(DISTINCT customer) AS customers, SUM(amount) AS total
  FROM orders GROUP BY product;

connectors:
  - table: orders
    transport:
      name: datagen
      config:
        seed: 1
        plan:
          - limit: 1000
            fields:
              customer: {strategy: name}
              product: {strategy: zipf, values: [tea, coffee, cocoa]}
              amount: {strategy: uniform, range: [2, 30]}
          - rate: 5
            worker_chunk_size: 1
            fields:
              id: {range: [1000, 1000000000]}
              customer: {strategy: name, null_percentage: 20}
              product: {strategy: uniform, values: [tea, coffee, cocoa, mate]}
              amount: {strategy: uniform, range: [2, 30]}
  - view: revenue
    transport: {name: stdout_output}
