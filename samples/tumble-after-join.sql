-- An aggregate over a join: the bids on the lots that opened in each five minutes.
CREATE STREAM lots FROM 'data/lots.csv';
CREATE STREAM bids FROM 'data/bids.csv';

WITH offers AS (
  SELECT l.ts AS opened, b.price
  FROM lots l JOIN bids b ON b.lot = l.id AND b.ts BETWEEN l.ts AND l.ts + INTERVAL 15 MINUTE)
SELECT window_start, COUNT(*) AS bids, MAX(price) AS top
FROM TUMBLE(TABLE offers, DESCRIPTOR(opened), INTERVAL 5 MINUTE)
GROUP BY window_start;

-- Prints:
--   window_start,bids,top
--   2025-03-01T09:00:00Z,5,135.0
--   2025-03-01T09:05:00Z,2,75.0
