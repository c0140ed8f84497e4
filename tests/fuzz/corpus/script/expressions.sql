SELECT CASE WHEN k IN (1, 2) THEN -v ELSE 7 % 2 END, CAST('1' AS BIGINT) / 3, name || 'x' LIKE '%a_', at + INTERVAL 5 MINUTE,
  EXTRACT(YEAR FROM at), STRFTIME(TIMESTAMP '2024-01-01', '%Y'), SUBSTRING('abc', 2, 1), REGEXP_MATCHES(name, 'a+') /* c */ FROM 'a.csv' -- d
