-- An interval join: each bid with its lot, if it came within ten minutes of the lot's opening.
CREATE STREAM lots FROM 'data/lots.csv' WITH (time = 'ts');
CREATE STREAM bids FROM 'data/bids.csv' WITH (time = 'ts');

SELECT b.ts, l.title, b.bidder, b.price
FROM bids b JOIN lots l ON b.lot = l.id AND b.ts BETWEEN l.ts AND l.ts + INTERVAL 10 MINUTE;

-- Prints:
--   ts,title,bidder,price
--   2025-03-01T09:01:00Z,Brass telescope,ada,80.0
--   2025-03-01T09:03:00Z,Brass telescope,ben,95.5
--   2025-03-01T09:04:00Z,"Desk, oak",cleo,120.0
--   2025-03-01T09:08:00Z,"Desk, oak",ada,135.0
--   2025-03-01T09:14:00Z,Ship's clock,ben,60.0
