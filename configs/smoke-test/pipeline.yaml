# A pipeline with the checks that a CI job would run on it:
#
#   configs/smoke-test/smoke.sh
description: The items that are running out
sql: |
  CREATE TABLE movement (item VARCHAR NOT NULL, quantity INT NOT NULL);
  CREATE MATERIALIZED VIEW low_stock AS
  SELECT item, SUM(quantity) AS stock FROM movement GROUP BY item HAVING stock < 5 ORDER BY item;

connectors:
  - table: movement
    transport: {name: file_input, config: {path: data/movements.csv}}
  - view: low_stock
    transport: stdout_output
    format: csv

tests:
  - name: an item is listed while fewer than five are left
    steps:
      - insert: {movement: [[bolt, 10], [bolt, -5]]}
        contents: {low_stock: []}
      - insert: {movement: [[bolt, -1]]}
        contents: {low_stock: [[bolt, 4]]}
      - insert: {movement: [[bolt, 20]]}
        changes: {low_stock: {delete: [[bolt, 4]]}}
