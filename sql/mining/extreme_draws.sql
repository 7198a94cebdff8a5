-- Takes the @shuffled rows, their number @total, @drawn, $strides and $starts (one of each a
-- draw), @bounds (first, second, low, high) and @second, as count_conditions does.
-- A draw is @drawn rows, a stride apart.
-- Returns the numbers of the draws in which some rule's count is as extreme as a bound.
WITH drawn AS (
    SELECT draw, (start + stride * step) % @total AS position
    FROM (SELECT unnest($strides::BIGINT[]) AS stride, unnest($starts::BIGINT[]) AS start,
                 generate_subscripts($starts::BIGINT[], 1) AS draw),
         range(@drawn) AS steps(step)
), counted AS (
    SELECT draw, first, second, count(*) AS hits
    FROM (SELECT draw, first, @second AS second
          FROM (SELECT draw, unnest(items) AS first, items FROM drawn JOIN @shuffled USING (position)))
    WHERE first <= second
    GROUP BY draw, first, second
)
SELECT draw FROM range(1, len($starts::BIGINT[]) + 1) AS draws(draw)
LEFT JOIN (counted JOIN @bounds USING (first, second)) USING (draw)
GROUP BY draw
-- A rule with no hit has no row, and is extreme if its low bound is 0 or more.
HAVING count(*) FILTER (hits >= high) > 0
    OR count(*) FILTER (low >= 0 AND hits > low) < (SELECT count(*) FROM @bounds WHERE low >= 0)
ORDER BY draw
