# Features for a fraud model: for each card payment, what its card did in the hour, the day and the
# week before.
#
#   feldera-run configs/fraud-features/pipeline.yaml --final --print features
#   feldera-run configs/fraud-features/pipeline.yaml --final --print suspicious
#
# With --listen 8080 in place of --final, it keeps running, and also scores payments that are
# posted to it over HTTP.
description: Rolling features of card payments, and the payments that look suspicious
sql_file: program.sql

connectors:
  - table: payment
    transport: {name: file_input, config: {path: data/payments.csv}}

tests:
  - name: each window reaches as far back as its name says
    steps:
      - insert:
          payment:
            - [1, 7, "2024-03-01 08:00:00", 10, US]
            - [2, 7, "2024-03-01 08:30:00", 30, US]
            - [3, 7, "2024-03-01 12:00:00", 50, CA]
            - [4, 7, "2024-03-02 08:15:00", 5, CA]
        contents:
          features:
            - [1, 7, "2024-03-01 08:00:00", 10, 1, 1, 10, null, null]
            - [2, 7, "2024-03-01 08:30:00", 30, 2, 1, 40, 10, 1800]
            - [3, 7, "2024-03-01 12:00:00", 50, 1, 1, 90, 20, 12600]
            - [4, 7, "2024-03-02 08:15:00", 5, 1, 1, 85, 30, 72900]
          suspicious: []

  - name: a payment that comes out of order changes the verdict on a later one
    steps:
      - insert: {payment: [[2, 7, "2024-03-01 08:05:00", 20, BR]]}
        changes: {suspicious: {}}
      - insert: {payment: [[1, 7, "2024-03-01 08:00:00", 20, US]]}
        changes: {suspicious: {insert: [[2, 7, "2024-03-01 08:05:00", 20, two countries in an hour]]}}

  - name: a payment that is over ten minutes behind is rejected
    steps:
      - insert: {payment: [[2, 7, "2024-03-01 09:00:00", 20, BR], [3, 7, "2024-03-01 09:01:00", 20, BR]]}
      - insert: {payment: [[1, 7, "2024-03-01 08:30:00", 20, US]]}
        rejects: 1
        changes: {features: {}}
