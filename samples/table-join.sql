-- A chain of two joins, the second with a table.
CREATE STREAM lots FROM 'data/lots.csv';
CREATE STREAM bids FROM 'data/bids.csv';
CREATE TABLE sellers FROM 'data/sellers.csv';

SELECT s.name, l.title, b.price
FROM bids [NOW] b
JOIN lots [RANGE 15 MINUTES] l ON b.lot = l.id
JOIN sellers s ON s.id = l.seller
WHERE b.price > 100;

-- Prints:
--   name,title,price
--   Old Mill,"Desk, oak",120.0
--   Old Mill,"Desk, oak",135.0
--   Harbour Antiques,Brass telescope,110.0
