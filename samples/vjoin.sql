-- StreamBase's VJOIN, on a value that is not a time: a car's speed from a kilometre before each
-- warning sign to half a kilometre after it.
CREATE STREAM signs (km double, hazard string) FROM 'data/signs.csv';
CREATE STREAM drive (km double, speed int) FROM 'data/drive.csv';

VJOIN s.hazard, d.km - s.km AS past, d.speed
  FROM signs s, drive d
  WHERE d.km BETWEEN s.km - 1.0 AND s.km + 0.5
  => CREATE OUTPUT STREAM near_signs;

-- Prints:
--   hazard,past,speed
--   roadworks,-0.5,80
--   roadworks,0.25,62
--   ice,-0.5,95
--   deer,-0.25,71
