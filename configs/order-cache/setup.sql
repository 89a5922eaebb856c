-- For PostgreSQL: the tables that pipeline.yaml reads, and a few rows.
CREATE TABLE customers (id bigint PRIMARY KEY, name text NOT NULL, email text);
CREATE TABLE orders (
  id bigint PRIMARY KEY,
  customer_id bigint NOT NULL REFERENCES customers ON DELETE CASCADE,
  status text NOT NULL,
  amount numeric(10, 2) NOT NULL
);
CREATE PUBLICATION order_cache FOR TABLE customers, orders;

INSERT INTO customers VALUES (1, 'Ada', 'ada@example.com'), (2, 'Bo', NULL), (3, 'Cleo', NULL);
INSERT INTO orders VALUES
  (10, 1, 'shipped', 25.50), (11, 1, 'open', 4.00), (12, 2, 'open', 99.90), (13, 2, 'cancelled', 15.00);
