-- LATENESS lets the windows forget the payments that no later one can reach.
CREATE TABLE payment (
  id BIGINT NOT NULL,
  card BIGINT NOT NULL,
  paid_at TIMESTAMP NOT NULL LATENESS INTERVAL 10 MINUTES,
  amount DECIMAL(10, 2) NOT NULL,
  country VARCHAR NOT NULL
);

CREATE VIEW features AS
SELECT id, card, paid_at, amount,
       COUNT(*) OVER last_hour AS payments_1h,
       COUNT(DISTINCT country) OVER last_hour AS countries_1h,
       SUM(amount) OVER last_day AS spent_1d,
       AVG(amount) OVER last_week AS usual_amount,
       TIMESTAMPDIFF(SECOND, LAG(paid_at) OVER by_card, paid_at) AS seconds_since_last
FROM payment
WINDOW by_card AS (PARTITION BY card ORDER BY paid_at),
       last_hour AS (by_card RANGE INTERVAL 1 HOUR PRECEDING),
       last_day AS (by_card RANGE INTERVAL 1 DAY PRECEDING),
       last_week AS (by_card RANGE INTERVAL 7 DAYS PRECEDING EXCLUDE CURRENT ROW);

CREATE LOCAL VIEW verdicts AS
SELECT id, card, paid_at, amount,
       CASE WHEN countries_1h > 1 THEN 'two countries in an hour'
            WHEN payments_1h > 3 THEN 'a burst of payments'
            WHEN amount > 20 * usual_amount THEN 'an unusual amount'
       END AS reason
FROM features;

CREATE VIEW suspicious AS SELECT * FROM verdicts WHERE reason IS NOT NULL ORDER BY paid_at;
