# Follows a web server's access log, and posts an alert for each minute in which a path failed often.
# An alert is sent once, when the log has passed the end of its minute. receiver.py stands in for a
# chat service, and prints what it gets:
#
#   python3 configs/log-alerts/receiver.py 8099 &
#   feldera-run configs/log-alerts/pipeline.yaml
description: Alerts on server errors in an access log
parameters:
  LOG: {default: data/access.log, description: "A log in the common or combined format, or a glob"}
  WEBHOOK_URL: {default: "http://127.0.0.1:8099/", description: Where alerts are posted, secret: true}
  MIN_ERRORS: {default: 3, description: The errors in one minute that raise an alert}
sql_file: program.sql

connectors:
  - table: log
    transport: {name: file_input, config: {path: "${LOG}", follow: true}}
    format: {name: raw, config: {mode: lines}}
  - view: alerts
    transport: {name: webhook_output, config: {url: "${WEBHOOK_URL}", framing: single}}
    format: {name: json, config: {update_format: raw}}

tests:
  - name: a line becomes a request, in UTC and without its query
    steps:
      - insert:
          log:
            - ['192.0.2.7 - ann [01/Mar/2024:13:00:05 +0100] "GET /cart?id=4 HTTP/1.1" 200 512']
            - [not a log line]
        contents:
          requests: [["2024-03-01 12:00:05", 192.0.2.7, GET, /cart, 200]]
          unparsed: [[not a log line]]

  - name: an alert waits for the end of its minute
    steps:
      - insert:
          log:
            - ['192.0.2.7 - - [01/Mar/2024:12:00:05 +0000] "POST /pay HTTP/1.1" 502 0']
            - ['192.0.2.8 - - [01/Mar/2024:12:00:20 +0000] "POST /pay HTTP/1.1" 200 17']
            - ['192.0.2.7 - - [01/Mar/2024:12:00:31 +0000] "POST /pay HTTP/1.1" 500 0']
            - ['192.0.2.9 - - [01/Mar/2024:12:00:59 +0000] "POST /pay HTTP/1.1" 503 0']
        changes: {alerts: {}}
      - insert: {log: [['192.0.2.7 - - [01/Mar/2024:12:01:30 +0000] "GET / HTTP/1.1" 200 9']]}
        changes:
          alerts: {insert: [["2024-03-01 12:00:00", "/pay failed 3 of 4 requests"]]}
