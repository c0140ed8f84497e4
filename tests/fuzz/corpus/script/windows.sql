CREATE STREAM a FROM 'a.csv' WITH (time = 'at', lateness = '5 seconds');
SELECT RSTREAM(*) FROM a [RANGE 10 MINUTES SLIDE 1 MINUTE] x, a [PARTITION BY k ROWS 2] y WHERE x.k = y.k;
