sql: |
  LATENESS joined.t 5;
  CREATE TABLE event (k INT, t INT) WITH ('append_only' = 'true');
  CREATE TABLE known (k INT) WITH ('append_only' = 'true');
  CREATE VIEW joined AS SELECT t FROM event JOIN known USING (k);
tests:
  - name: the order in which a join finds its rows makes none of them late
    steps:
      - insert: {event: [[1, 10], [1, 100], [1, 20]]}
      - insert: {known: [[1]]}
        changes: {joined: {insert: [[10], [20], [100]]}}
      - insert: {event: [[1, 94], [1, 95]]}
        rejects: 1
        changes: {joined: {insert: [[95]]}}
