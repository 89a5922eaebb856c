sql: |
  LATENESS parsed.t 5;
  CREATE TABLE lines (text VARCHAR) WITH ('append_only' = 'true');
  CREATE LOCAL VIEW parsed AS SELECT CAST(text AS INT) AS t FROM lines;
  CREATE VIEW tens WITH ('emit_final' = '0') AS SELECT t / 10 AS ten, COUNT(*) AS n FROM parsed GROUP BY 1;
tests:
  - name: a view's column has a waterline of its own
    steps:
      - insert: {lines: [["11"], ["19"], ["13"], ["14"]]}
        rejects: 1
        contents: {parsed: [[11], [19], [14]], tens: [], error_view: [[parsed, Late value, t = 13]]}
      - insert: {lines: [["25"]]}
        changes: {tens: {insert: [[1, 3]]}}
