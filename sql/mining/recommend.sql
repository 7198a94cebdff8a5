-- Takes @held (basket, item), @part (a condition on basket), the @rules, numbered from the most
-- confident, their @offers, @stock, @fills (whether bestsellers are offered), @open (a condition on
-- an item and its basket's items) and @top.
-- Returns each basket's best items that it lacks, each with the most confident rule for it.
WITH baskets AS MATERIALIZED (
    SELECT basket, list_distinct(list(item)) AS items FROM @held WHERE @part GROUP BY basket
), offered AS (
    SELECT basket, unnest(offers, recursive := true)
    FROM (SELECT basket, items, unnest(items) AS rarest FROM baskets)
    JOIN @offers USING (rarest)
    WHERE len(antecedent) = 1 OR list_has_all(items, antecedent)
    UNION ALL
    SELECT basket, unnest(range(1, len(items) + least(@top, (SELECT count(*) FROM @stock)) + 1)), NULL, 0
    FROM baskets
    WHERE @fills
), best AS (
    SELECT basket, item, support, rule, points + added AS score,
           row_number() OVER (PARTITION BY basket ORDER BY score DESC, place) AS rank
    FROM (SELECT basket, place, min(rule) AS rule, sum(points)::BIGINT AS added FROM offered GROUP BY ALL)
    JOIN @stock USING (place)
    JOIN baskets USING (basket)
    WHERE NOT list_contains(items, item) AND @open
    QUALIFY rank <= @top
)
SELECT basket, rank, item, coalesce(confidence, support) AS confidence, coalesce(lift, 1) AS lift,
       coalesce(antecedent, []) AS antecedent, score / 1e6 AS score,
       CASE WHEN rule IS NULL THEN 'bestsellers' ELSE 'rules' END AS method
FROM best LEFT JOIN @rules USING (rule)
