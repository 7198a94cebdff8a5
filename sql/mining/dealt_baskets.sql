-- Takes @baskets, @lookup, @seed and @held. Returns each basket's items, a seeded draw, and whether
-- it is among the @held first by that. A draw depends on the basket's items, and on which of
-- several equal baskets it is.
SELECT items, draw, row_number() OVER (ORDER BY draw) <= @held AS is_held
FROM (
    SELECT items, md5_number(concat_ws(' ', @seed, key, row_number() OVER (PARTITION BY key))) AS draw
    FROM (SELECT items, list_aggregate(list_transform(items, lambda id: keys[id]), 'bit_xor') AS key
          FROM @baskets, @lookup)
)
