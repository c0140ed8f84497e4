-- A full outer join: orders with their payments, orders not paid in time, and stray payments.
CREATE STREAM orders FROM 'data/orders.csv';
CREATE STREAM payments FROM 'data/payments.jsonl';

SELECT o.id, o.amount, p.order_id, p.fee
FROM orders o FULL JOIN payments p
  ON p.order_id = o.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL 5 MINUTE;

-- Prints:
--   id,amount,order_id,fee
--   101,25.0,101,0.5
--   102,310.0,,
--   103,48.5,103,0.75
--   ,,102,4.5
--   104,12.0,,
--   ,,999,0.25
