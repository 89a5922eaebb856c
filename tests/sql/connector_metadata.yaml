sql: |
  CREATE TABLE t (
    id INT,
    topic VARCHAR DEFAULT CAST(CONNECTOR_METADATA()['kafka_topic'] AS VARCHAR),
    place BIGINT NOT NULL DEFAULT COALESCE(CAST(CONNECTOR_METADATA()['kafka_offset'] AS BIGINT), -1),
    whole VARIANT DEFAULT CONNECTOR_METADATA()
  );
  CREATE VIEW v AS SELECT id, topic, place, whole IS NULL AS has_none FROM t;
tests:
  - name: without a connector, the metadata is NULL
    steps:
      - insert: {t: [{id: 1}, {id: 2, topic: given, place: 7}]}
        contents: {v: [[1, null, -1, true], [2, given, 7, true]]}
