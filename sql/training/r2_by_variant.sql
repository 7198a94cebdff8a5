-- Takes @rows with a variant, their @actual number and the @guess, both from about the mean, which a
-- row without a guess gets. Returns each variant's R². The sums are ordered, so that they round alike.
SELECT variant, 1 - avg(error ORDER BY error) / nullif(var_pop(actual ORDER BY actual), 0)
FROM (SELECT variant, @actual AS actual, (actual - coalesce(@guess, 0)) ** 2 AS error FROM (@rows))
GROUP BY variant
