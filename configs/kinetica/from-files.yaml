# The work of NiFi's PutKineticaFromFile: loads delimited files.
#
#   feldera-run configs/kinetica/from-files.yaml --once
description: Delimited files into a Kinetica table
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
  FILES: {default: "data/*.csv", description: "A file, a folder or a glob, which is watched"}
  DELIMITER: {default: ",", description: What separates values}
  QUOTE: {default: '"', description: What surrounds a value that holds special characters}
  ESCAPE: {default: '"', description: "Within quotes, makes the next character plain"}
  QUOTING: {default: "true", description: Whether QUOTE and ESCAPE are special at all}
  HAS_HEADER: {default: "true", description: The first line of each file is a header}
  ON_ERROR: {default: skip, description: "Or stop, at the first row that cannot be loaded"}

connectors:
  - table: points
    on_error: "${ON_ERROR}"
    transport: {name: file_input, config: {path: "${FILES}", follow: true}}
    format:
      name: csv
      config:
        delimiter: "${DELIMITER}"
        quote: "${QUOTE}"
        escape: "${ESCAPE}"
        quoting: "${QUOTING}"
        headers: "${HAS_HEADER}"
        trim: all
        null_values: [""]
        date_format: "${DATE_FORMAT}"
        timezone: "${TIMEZONE}"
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
        on_error: "${ON_ERROR}"
