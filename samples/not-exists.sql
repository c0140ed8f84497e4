-- An alert for each order that is not paid within five minutes.
CREATE STREAM orders FROM 'data/orders.csv';
CREATE STREAM payments FROM 'data/payments.jsonl';

SELECT ts, id, amount FROM orders o
WHERE NOT EXISTS (
  SELECT 1 FROM payments p
  WHERE p.order_id = o.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL 5 MINUTE);

-- Prints:
--   ts,id,amount
--   2025-03-01T09:01:00Z,102,310.0
--   2025-03-01T09:10:00Z,104,12.0
