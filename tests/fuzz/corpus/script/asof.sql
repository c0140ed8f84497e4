SELECT * FROM 'a.csv' a ASOF JOIN 'b.csv' b ON a.k = b.k AND a.ts >= b.ts;
SELECT * FROM 'a.csv' a FULL JOIN 'b.csv' b USING (k);
