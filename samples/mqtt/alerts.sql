-- An alert for each machine that runs hot and shakes within a minute. With a broker on this host:
--
--   braid run samples/mqtt/alerts.sql -D BROKER=localhost &
--   mosquitto_sub -t plant/alerts &
--   mosquitto_pub -t plant/press/heat -m '{"celsius": 95}'
--   mosquitto_pub -t plant/press/vibration -m '{"mm_per_s": 8.5}'
--
-- mosquitto_sub then prints {"machine":"press","celsius":95.0,"mm_per_s":8.5}.

-- The payloads have no time, so a row's time is when its message arrived.
CREATE STREAM heat (celsius DOUBLE) FROM 'mqtt://${BROKER}/plant/+/heat';
CREATE STREAM vibration (mm_per_s DOUBLE) FROM 'mqtt://${BROKER}/plant/+/vibration';
CREATE SINK alerts TO 'mqtt://${BROKER}/plant/alerts';

INSERT INTO alerts
SELECT SPLIT_PART(h._topic, '/', 2) AS machine, h.celsius, v.mm_per_s
FROM heat [RANGE 1 MINUTE] h JOIN vibration [RANGE 1 MINUTE] v
  ON SPLIT_PART(h._topic, '/', 2) = SPLIT_PART(v._topic, '/', 2)
WHERE h.celsius > 90 AND v.mm_per_s > 7;
