-- Takes @baskets, @items, @seed and @held. Returns each basket's items, a seeded draw, and whether
-- it is among the @held first by that. A draw depends on the basket's items, and on which of
-- several equal baskets it is.
WITH contents AS (
    SELECT basket, bit_xor(md5_number_lower(item)) AS key
    FROM (SELECT rowid AS basket, unnest(items) AS id FROM @baskets) JOIN @items USING (id)
    GROUP BY basket
), drawn AS (
    SELECT items, md5_number_lower(concat_ws(' ', @seed, key, row_number() OVER (PARTITION BY key))) AS draw
    FROM @baskets AS baskets LEFT JOIN contents ON basket = baskets.rowid
)
SELECT items, draw, row_number() OVER (ORDER BY draw) <= @held AS is_held FROM drawn
