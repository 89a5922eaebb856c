# The work of NiFi's PutKinetica: saves JSON objects, whose fields are named as the table's columns.
# A column without a field is NULL.
#
#   feldera-run configs/kinetica/from-records.yaml < configs/kinetica/data/points.json
description: Records from standard input into a Kinetica table
sql_file: points.sql
parameters:
  KINETICA_URL: {default: "http://localhost:9191", description: Server URL}
  KINETICA_TABLE: {default: points, description: Table name}
  KINETICA_USERNAME: {default: "", description: Login user name}
  KINETICA_PASSWORD: {default: "", description: Login password, secret: true}
  KINETICA_COLLECTION: {default: "", description: The schema in which the table is created}
  KINETICA_SCHEMA:
    default: X|Float|data,Y|Float|data,TIMESTAMP|Long|timestamp,TEXT|String|text_search
    description: "The columns of a new table. Empty: those of the view"
  BATCH_SIZE: {default: "500", description: The most rows in one request}
  UPDATE_ON_EXISTING_PK: {default: "false", description: "A row replaces its key's, or is discarded"}
  REPLICATED: {default: "false", description: A new table is replicated}
  DATE_FORMAT: {default: "dd-MM-yyyy hh:mm:ss", description: "A Java pattern, ISO or POSIXMILLIS"}
  TIMEZONE: {default: UTC, description: Of dates that name no offset}

connectors:
  - table: points
    transport: {name: stdin_input}
    format:
      name: json
      config: {update_format: raw, date_format: "${DATE_FORMAT}", timezone: "${TIMEZONE}"}
  - view: exported
    transport:
      name: kinetica_output
      config:
        url: "${KINETICA_URL}"
        table_name: "${KINETICA_TABLE}"
        username: "${KINETICA_USERNAME}"
        password: "${KINETICA_PASSWORD}"
        collection: "${KINETICA_COLLECTION}"
        schema: "${KINETICA_SCHEMA}"
        batch_size: "${BATCH_SIZE}"
        update_on_existing_pk: "${UPDATE_ON_EXISTING_PK}"
        replicated: "${REPLICATED}"
