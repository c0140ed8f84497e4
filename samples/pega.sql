-- Pega's pairings: each time two oven readings have gathered, every pair of them.
CREATE VIEW oven AS SELECT * FROM 'data/readings.csv' WHERE sensor = 'oven';

SELECT RSTREAM(a.celsius AS first, b.celsius AS second)
FROM oven [BATCH 2 ROWS] a, oven [BATCH 2 ROWS] b
WHERE a.sensor = b.sensor;

-- Prints:
--   first,second
--   180.0,180.0
--   180.0,185.0
--   185.0,180.0
--   185.0,185.0
--   210.0,210.0
--   210.0,205.0
--   205.0,210.0
--   205.0,205.0
