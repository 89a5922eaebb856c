# Feldera's connectors tutorial, from local files to standard output:
#
#   feldera-run configs/supply-chain/pipeline.yaml --once
#
# Without --once it keeps running, and follows data/price.json. Append data/price-updates.json
# to that file, and two parts change their vendor.
description: The cheapest vendor for each part
sql_file: program.sql

connectors:
  - table: part
    transport: {name: file_input, config: {path: data/part.json}}
    format: {name: json}
  - table: vendor
    transport: {name: file_input, config: {path: data/vendor.json}}
    format: {name: json}
  - table: price
    transport: {name: file_input, config: {path: data/price.json, follow: true}}
    format: {name: json}
  - view: preferred_vendor
    transport: {name: stdout_output}
    format: {name: json, config: {decimals: string}}

tests:
  - name: the cheapest offer wins, until a cheaper one comes or it is withdrawn
    steps:
      - insert:
          part: [[1, Flux Capacitor]]
          vendor: [[2, HyperDrive Innovations, null], [3, DarkMatter Devices, null]]
          price: [[1, 2, 10000]]
        contents:
          preferred_vendor: [[1, Flux Capacitor, 2, HyperDrive Innovations, 10000]]
      - insert: {price: [{part: 1, vendor: 3, price: 9000}]}
        changes:
          preferred_vendor:
            delete: [[1, Flux Capacitor, 2, HyperDrive Innovations, 10000]]
            insert: [[1, Flux Capacitor, 3, DarkMatter Devices, 9000]]
      - delete: {price: [[1, 3, 9000]]}
        changes: {low_price: {delete: [[1, 9000]], insert: [[1, 10000]]}}

  - name: a dearer offer changes nothing, and an equal one is listed too
    steps:
      - insert:
          part: [[2, Warp Core]]
          vendor: [[1, Gravitech Dynamics, null], [3, DarkMatter Devices, null]]
          price: [[2, 1, 15000]]
      - insert: {price: [[2, 3, 16000]]}
        changes: {preferred_vendor: {}}
      - insert: {price: [[2, 3, 15000]]}
        changes: {preferred_vendor: {insert: [[2, Warp Core, 3, DarkMatter Devices, 15000]]}}
