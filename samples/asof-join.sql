-- An as-of join: each trade with its symbol's latest quote, unless that is over five seconds old.
CREATE STREAM trades FROM 'data/trades.csv';
CREATE STREAM quotes FROM 'data/quotes.csv';

SELECT t.ts, t.symbol, t.price, q.bid, q.ask
FROM trades t ASOF LEFT JOIN quotes q
  ON t.symbol = q.symbol AND t.ts >= q.ts AND q.ts >= t.ts - INTERVAL 5 SECOND;

-- Prints:
--   ts,symbol,price,bid,ask
--   2025-03-01T09:00:01Z,BOLT,20.5,,
--   2025-03-01T09:00:03Z,ACME,100.25,99.5,100.5
--   2025-03-01T09:00:05Z,ACME,100.75,100.0,101.0
--   2025-03-01T09:00:11Z,BOLT,20.25,,
