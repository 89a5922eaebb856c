-- The average winning bid in each category.
SELECT category, AVG(final_price) AS avg_price
FROM (
  SELECT a.category, MAX(b.price) AS final_price
  FROM auction AS a JOIN bid AS b ON a.id = b.auction
  WHERE b.date_time BETWEEN a.date_time AND a.expires
  GROUP BY a.id, a.category
) AS winning
GROUP BY category
