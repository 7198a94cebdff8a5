-- Takes @items and @baskets. Returns @items with each one counted once a basket.
SELECT id, item, coalesce(counted.count, 0) AS count, key
FROM @items
LEFT JOIN (SELECT id, count(*) AS count FROM (SELECT unnest(items) AS id FROM @baskets) GROUP BY id) AS counted
USING (id)
