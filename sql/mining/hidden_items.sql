-- Takes @dealt baskets, @items, @for_sale (a condition on id) and @implied, the (draw, id) that a
-- taxonomy added. Returns basket, item and is_hidden for the held-out baskets of two items or more.
SELECT dense_rank() OVER (ORDER BY draw) AS basket, item,
       row_number() OVER (PARTITION BY draw ORDER BY md5_number_lower(draw || item)) = 1 AS is_hidden
FROM (SELECT draw, unnest(items) AS id FROM @dealt WHERE is_held)
ANTI JOIN @implied USING (draw, id)
JOIN @items USING (id)
WHERE @for_sale
QUALIFY count(*) OVER (PARTITION BY draw) > 1
