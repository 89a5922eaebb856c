# Feldera's connectors tutorial as it stands: three URLs and a Kafka topic in, a Kafka topic out.
#
#   scripts/kafka start
#   feldera-run configs/supply-chain/kafka.yaml &
#   kcat -b 127.0.0.1:19092 -P -t price configs/supply-chain/data/price-updates.json
#   kcat -b 127.0.0.1:19092 -C -t preferred_vendor -D ''
name: supply-chain-kafka
description: The cheapest vendor for each part, kept up to date in Kafka
sql_file: program.sql

parameters:
  BROKERS: {default: "127.0.0.1:19092", description: Kafka bootstrap servers}
  DATA_URL:
    default: https://feldera-basics-tutorial.s3.amazonaws.com
    description: Where part.json, vendor.json and price.json are served

connectors:
  - table: part
    transport: {name: url_input, config: {path: "${DATA_URL}/part.json"}}
    format: {name: json}
  - table: vendor
    transport: {name: url_input, config: {path: "${DATA_URL}/vendor.json"}}
    format: {name: json}
  - table: price
    transport: {name: url_input, config: {path: "${DATA_URL}/price.json"}}
    format: {name: json}
  - table: price
    name: price-updates
    transport:
      name: kafka_input
      config:
        bootstrap.servers: "${BROKERS}"
        topic: price
        start_from: earliest
        allow.auto.create.topics: true
    format: {name: json}
  - view: preferred_vendor
    transport:
      name: kafka_output
      config:
        bootstrap.servers: "${BROKERS}"
        topic: preferred_vendor
        allow.auto.create.topics: true
    format: {name: json, config: {decimals: string}}
