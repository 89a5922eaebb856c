# The work of NiFi's GetKineticaToJSON: writes a table's rows, and then each new one, to a file.
#
#   feldera-run configs/kinetica/to-json.yaml --set OUTPUT=/tmp/points.json
description: A Kinetica table as JSON lines
sql_file: points.sql
parameters:
  KINETICA_URL: {default: "http://localhost:9191", description: Server URL}
  KINETICA_TABLE: {default: points, description: Table name}
  KINETICA_USERNAME: {default: "", description: Login user name}
  KINETICA_PASSWORD: {default: "", description: Login password, secret: true}
  KINETICA_MONITOR_URL: {default: "", description: "Table monitor URL. Empty: port 9002 of the server"}
  MODE: {default: snapshot_and_follow, description: "Or follow, for only new rows"}
  OUTPUT: {default: /dev/stdout, description: File to write}

connectors:
  - table: points
    transport:
      name: kinetica_input
      config:
        url: "${KINETICA_URL}"
        table_name: "${KINETICA_TABLE}"
        username: "${KINETICA_USERNAME}"
        password: "${KINETICA_PASSWORD}"
        monitor_url: "${KINETICA_MONITOR_URL}"
        mode: "${MODE}"
  - view: exported
    transport: {name: file_output, config: {path: "${OUTPUT}"}}
    format: {name: json, config: {update_format: raw}}
