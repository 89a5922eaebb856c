-- Each bid, with the day and minute under which a log would file it.
SELECT auction, bidder, price, date_time, extra,
  FORMAT_TIMESTAMP('%Y-%m-%d', date_time) AS dt, FORMAT_TIMESTAMP('%H:%M', date_time) AS hm
FROM bid
