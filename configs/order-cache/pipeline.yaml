# Keeps a summary of each customer and their orders in Redis, as PostgreSQL changes. DB names a
# server with wal_level = logical; in a checkout, `export DB=$(scripts/postgres start)` makes one.
#
#   psql "$DB" --quiet --file configs/order-cache/setup.sql
#   feldera-run configs/order-cache/pipeline.yaml
#
# Then `redis-cli GET customer:1` gives JSON, and follows each change made in psql.
description: A Redis cache of a join of two PostgreSQL tables
parameters:
  DB: {default: "postgresql:///postgres", description: The PostgreSQL server, secret: true}
  REDIS_URL: {default: "redis://127.0.0.1:6379", description: The Redis server, secret: true}

sql: |
  CREATE TABLE customers (id BIGINT PRIMARY KEY, name VARCHAR NOT NULL);
  CREATE TABLE orders (
    id BIGINT PRIMARY KEY,
    customer_id BIGINT NOT NULL,
    status VARCHAR NOT NULL,
    amount DECIMAL(10, 2) NOT NULL
  );

  CREATE VIEW summary AS
  SELECT c.id, c.name,
         COALESCE(SUM(o.amount), 0) AS spent,
         ARRAY_AGG(o.id ORDER BY o.id) FILTER (WHERE o.status = 'open') AS open_orders
  FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.status <> 'cancelled'
  GROUP BY c.id, c.name;

  CREATE INDEX summary_by_id ON summary (id);

connectors:
  - table: customers
    transport:
      name: postgres_cdc_input
      config: {uri: "${DB}", publication: order_cache, source_table: customers}
  - table: orders
    transport:
      name: postgres_cdc_input
      config: {uri: "${DB}", publication: order_cache, source_table: orders}
  - view: summary
    index: summary_by_id # without it the key would be the whole GROUP BY
    transport:
      name: redis_output
      config: {connection_string: "${REDIS_URL}", key_prefix: "customer:"}

tests:
  - name: a summary follows its customer and their orders
    steps:
      - insert: {customers: [[1, Ada]]}
        contents: {summary: [[1, Ada, 0, []]]}
      - insert: {orders: [[10, 1, open, 25.50], [11, 1, open, 4]]}
        contents: {summary: [[1, Ada, 29.50, [10, 11]]]}
      - update: {orders: [{id: 10, status: shipped}, {id: 11, status: cancelled}]}
        contents: {summary: [[1, Ada, 25.50, []]]}
      - delete: {customers: [{id: 1}]}
        contents: {summary: []}
