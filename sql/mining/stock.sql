-- Takes $run. Returns the items that it may offer, by their place among the bestsellers. An item
-- starts with a point for each millionth of the baskets that held it.
SELECT row_number() OVER (ORDER BY count DESC, item) AS place, item, count / transactions AS support,
       (count::HUGEINT * 1000000 // transactions)::BIGINT AS points
FROM sq.stored_items
WHERE run = $run
