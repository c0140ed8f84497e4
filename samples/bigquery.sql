-- In the manner of a BigQuery continuous query: the couriers seen within a kilometre of a new delivery
-- in the three minutes before it.
CREATE STREAM `city.deliveries` FROM 'data/deliveries.csv';
CREATE STREAM `city.couriers` FROM 'data/couriers.csv';

INSERT INTO `city.offers`
WITH near AS (
  SELECT d.id, c.courier,
    ST_DISTANCE(ST_GEOGPOINT(d.longitude, d.latitude), ST_GEOGPOINT(c.longitude, c.latitude)) AS metres
  FROM APPENDS(TABLE `city.deliveries`, TIMESTAMP '2025-03-01 09:00:00') AS d
  JOIN APPENDS(TABLE `city.couriers`, TIMESTAMP '2025-03-01 09:00:00') AS c
    ON c._CHANGE_TIMESTAMP BETWEEN d._CHANGE_TIMESTAMP - INTERVAL 3 MINUTE AND d._CHANGE_TIMESTAMP)
SELECT id, courier, ROUND(metres) AS metres FROM near WHERE metres <= 1000;

-- Prints:
--   id,courier,metres
--   1,ada,315.0
--   2,cleo,356.0
