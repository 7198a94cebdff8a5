-- Takes @rows with a variant, their @actual number and the @guess, both from about the mean, which a
-- row without a guess gets. Returns each variant's R². The sums are whole, and so exact in any order.
SELECT variant, 1 - sum(error) / nullif(sum(square) - sum(plain)::DOUBLE ** 2 / count(*) / 1e9, 0)
FROM (
    SELECT variant, (least((actual - guess) ** 2, 1e24) * 1e9)::HUGEINT AS error,
           (actual * actual * 1e9)::HUGEINT AS square, (actual * 1e9)::HUGEINT AS plain
    FROM (SELECT variant, least(greatest(@actual, -1e12), 1e12) AS actual, coalesce(@guess, 0) AS guess FROM (@rows))
)
GROUP BY variant
