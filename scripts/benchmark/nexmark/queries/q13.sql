-- Each bid, with a value from a small table.
SELECT b.auction, b.bidder, b.price, b.date_time, s.label
FROM bid AS b JOIN side_input AS s ON MOD(b.auction, 10000) = s.id
