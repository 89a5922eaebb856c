sql: |
  CREATE TABLE people (id INT, name VARCHAR, city VARCHAR);
  CREATE TABLE orders (buyer BIGINT, item VARCHAR);
  CREATE TABLE knows (a INT, b INT);
  CREATE VIEW bought AS SELECT name, item FROM people JOIN orders ON id = buyer;
  CREATE VIEW shipped AS SELECT item, city FROM orders LEFT JOIN people ON buyer = id AND item <> city;
  CREATE VIEW friends AS
  SELECT x.name, y.name AS friend FROM people x JOIN knows ON x.id = a JOIN people y ON b = y.id;
  CREATE VIEW reached AS
  WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT id FROM r JOIN knows ON n = a JOIN people ON b = id)
  SELECT n FROM r;
tests:
  - name: joins that read one index see each change once
    steps:
      - insert:
          people: [[1, Ann, a town with a long name], [2, Bo, Oslo], [null, Cy, Rome]]
          orders: [[1, pen], [3, ink], [4294967297, cup], [null, hat]]
          knows: [[1, 2], [2, 3]]
        contents:
          bought: [[Ann, pen]]
          shipped: [[pen, a town with a long name], [ink, null], [cup, null], [hat, null]]
          friends: [[Ann, Bo]]
          reached: [[1], [2]]
      - insert: {people: [[3, Di, Bern]], orders: [[3, map]]}
        changes:
          bought: {insert: [[Di, ink], [Di, map]]}
          shipped: {delete: [[ink, null]], insert: [[ink, Bern], [map, Bern]]}
          friends: {insert: [[Bo, Di]]}
          reached: {insert: [[3]]}
      - delete: {people: [[1, Ann, a town with a long name], [2, Bo, Oslo]], orders: [[1, pen]]}
        insert: {orders: [[2, box]]}
        changes:
          bought: {delete: [[Ann, pen]]}
          shipped: {delete: [[pen, a town with a long name]], insert: [[box, null]]}
          friends: {delete: [[Ann, Bo], [Bo, Di]]}
          reached: {delete: [[2], [3]]}
