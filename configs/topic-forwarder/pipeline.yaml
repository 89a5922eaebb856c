# Copies a topic from its beginning, with its keys, headers, timestamps and tombstones. Each message
# goes to the partition of the same number, modulo the destination's count, so its order is kept.
# Copies that have the same KAFKA_GROUP_ID share the work.
#
#   scripts/kafka start
#   echo hello | kcat -b 127.0.0.1:19092 -P -t from
#   SOURCE_TOPIC=from DEST_TOPIC=to feldera-run configs/topic-forwarder/pipeline.yaml --once
name: Kafka Topic Forwarder
description: Forwards one Kafka Topic to another

parameters:
  SOURCE_TOPIC: {description: Source topic}
  DEST_TOPIC: {description: Destination topic}
  KAFKA_COMPRESSION_TYPE: {default: none, description: Kafka compression to use when publishing}

deploy:
  image: topic-forwarder-image
  pull_policy: Always
  pull_secret: my-registry-secret
  replicas: 1

sql: |
  CREATE TABLE messages (
    payload VARBINARY,
    message_key VARBINARY DEFAULT CAST(CONNECTOR_METADATA()['kafka_key'] AS VARBINARY),
    headers ROW(name VARCHAR, "value" VARBINARY) ARRAY DEFAULT
      CAST(CONNECTOR_METADATA()['kafka_header_list'] AS ROW(name VARCHAR, "value" VARBINARY) ARRAY),
    sent_at TIMESTAMP DEFAULT CAST(CONNECTOR_METADATA()['kafka_timestamp'] AS TIMESTAMP),
    source_partition INT DEFAULT CAST(CONNECTOR_METADATA()['kafka_partition'] AS INT)
  );
  CREATE VIEW forwarded AS SELECT * FROM messages;

connectors:
  - table: messages
    transport:
      name: kafka_input
      config:
        topic: "${SOURCE_TOPIC}"
        from_beginning: true
        include_key: true
        include_headers: true
        include_timestamp: true
        include_partition: true
        include_tombstones: true
        group.id: "${KAFKA_GROUP_ID:-}"
        join_group: true
        <<: &cluster
          bootstrap.servers: "${KAFKA_BROKER_HOST:-127.0.0.1:19092}"
          security.protocol: "${KAFKA_SECURITY_PROTOCOL:-PLAINTEXT}"
          sasl.mechanism: "${KAFKA_SASL_MECHANISM:-SCRAM-SHA-512}"
          sasl.username: "${KAFKA_SASL_USERNAME:-}"
          sasl.password: "${KAFKA_SASL_PASSWORD:-}"
    format: &bytes {name: raw, config: {column_name: payload}}
  - view: forwarded
    transport:
      name: kafka_output
      config:
        topic: "${DEST_TOPIC}"
        partition_count: source
        key_column: message_key
        headers_column: headers
        timestamp_column: sent_at
        partition_column: source_partition
        compression.type: "${KAFKA_COMPRESSION_TYPE}"
        # So that only the destination's own limit applies.
        message.max.bytes: 67108864
        <<: *cluster
    format: *bytes
