SELECT a.k, b.v FROM 'a.csv' a LEFT JOIN 'b.csv' b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + 5;
