# Decodes a weather station's binary frames with a C function. From the repository's root:
#
#   cc -O2 -shared -fPIC -I core/functions/native -o configs/weather-frames/libframes.so \
#     configs/weather-frames/frames.c
#   feldera-run configs/weather-frames/pipeline.yaml --final
#
# The raw format makes one row of each file here, and would make one of each Kafka message.
description: A summary of each weather station's readings
sql_file: program.sql
libraries: [libframes.so]

connectors:
  - table: uplink
    name: harbor
    transport: {name: file_input, config: {path: data/harbor.bin}}
    format: {name: raw}
  - table: uplink
    name: summit
    transport: {name: file_input, config: {path: data/summit.bin}}
    format: {name: raw}
  - view: stations
    transport: {name: stdout_output}
    format: {name: json}

tests:
  - name: each reading of a frame becomes a row
    steps:
      - insert: {uplink: [["57580470696572665b0d4007d03c665b1b50fe0cffb9"]]}
        contents:
          readings:
            - [pier, "2024-06-01 12:00:00", 20.00, 60]
            - [pier, "2024-06-01 13:00:00", -5.00, null]
          stations: [[pier, 2, 68.00, "2024-06-01 12:00:00", 60]]
      - insert: {uplink: [["57580470696572665b296009c446c0"]]}
        contents: {stations: [[pier, 3, 77.00, "2024-06-01 14:00:00", 65]]}

  - name: a damaged frame is an error
    steps:
      - insert: {uplink: [["57580470696572665b296009c44600"]]}
        error: wrong checksum
        contents: {stations: []}
