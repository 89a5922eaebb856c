sql: |
  CREATE TABLE bids (day INT, bidder INT, item INT, price INT);
  CREATE TABLE log (day INT, bidder INT, price INT) WITH ('append_only' = 'true');
  CREATE VIEW daily AS
    SELECT day, COUNT(*) AS bids, COUNT(DISTINCT bidder) AS bidders,
           COUNT(DISTINCT bidder) FILTER (WHERE price > 10) AS rich, SUM(DISTINCT item) AS items
    FROM bids GROUP BY day;
  CREATE VIEW only_filtered AS
    SELECT day, COUNT(DISTINCT bidder) FILTER (WHERE price > 10) AS rich FROM bids GROUP BY day;
  CREATE VIEW overall AS SELECT COUNT(DISTINCT bidder) AS bidders, COUNT(*) AS bids FROM bids;
  CREATE VIEW logged AS
    SELECT COUNT(*) AS bids, MAX(price) AS top, COUNT(DISTINCT bidder) FILTER (WHERE price > 10) AS rich
    FROM log;
tests:
  - name: a value counts until its last row that passes the filter is deleted
    steps:
      - insert: {bids: [[1, 7, 2, 20], [1, 7, 2, 30], [1, 7, 3, 5], [1, 8, 3, 5]]}
        contents: {daily: [[1, 4, 2, 1, 5]], overall: [[2, 4]]}
      - delete: {bids: [[1, 7, 2, 20]]}
        contents: {daily: [[1, 3, 2, 1, 5]]}
      - delete: {bids: [[1, 7, 2, 30]]}
        contents: {daily: [[1, 2, 2, 0, 3]], only_filtered: [[1, 0]]}
  - name: a group exists exactly when it has rows, even if no call counts them
    steps:
      - insert: {bids: [[1, null, null, null]]}
        contents: {daily: [[1, 1, 0, 0, null]], only_filtered: [[1, 0]], overall: [[0, 1]]}
      - delete: {bids: [[1, null, null, null]]}
        contents: {daily: [], only_filtered: [], overall: [[0, 0]]}
  - name: plain calls beside DISTINCT ones over an append-only table
    steps:
      - contents: {logged: [[0, null, 0]]}
      - insert: {log: [[1, 7, 5], [1, 8, 20]]}
        contents: {logged: [[2, 20, 1]]}
      - insert: {log: [[1, 7, 30]]}
        contents: {logged: [[3, 30, 2]]}
