-- Takes @held (basket, item), @part (a condition on basket), @offers, @stock, @fills (whether
-- bestsellers are offered), @open (a condition on an item and its basket's items) and @top.
-- Returns each basket's best items that it lacks, each with the most confident rule for it.
WITH baskets AS MATERIALIZED (
    SELECT basket, list_distinct(list(item)) AS items FROM @held WHERE @part GROUP BY basket
), fired AS (
    SELECT basket, antecedent, unnest(offers, recursive := true)
    FROM (SELECT basket, items, unnest(items) AS rarest FROM baskets)
    JOIN @offers USING (rarest)
    WHERE list_has_all(items, antecedent)
), evidence AS (
    SELECT basket, place, sum(points)::BIGINT AS added,
           unnest(arg_min({'confidence': confidence, 'lift': lift, 'antecedent': antecedent},
                          (-confidence, -lift, -count, len(antecedent), antecedent)))
    FROM fired
    GROUP BY basket, place
), bestsellers AS (
    SELECT basket, unnest(range(1, len(items) + least(@top, (SELECT count(*) FROM @stock)) + 1)) AS place
    FROM baskets
    WHERE @fills
)
SELECT basket, row_number() OVER (PARTITION BY basket ORDER BY points + coalesce(added, 0) DESC, place) AS rank,
       item, coalesce(confidence, support) AS confidence, coalesce(lift, 1) AS lift,
       coalesce(antecedent, []) AS antecedent, (points + coalesce(added, 0)) / 1e6 AS score,
       CASE WHEN added IS NULL THEN 'bestsellers' ELSE 'rules' END AS method
FROM evidence FULL JOIN bestsellers USING (basket, place)
JOIN @stock USING (place)
JOIN baskets USING (basket)
WHERE NOT list_contains(items, item) AND @open
QUALIFY rank <= @top
