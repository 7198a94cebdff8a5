-- Takes @tables, with the columns hits, marked, drawn, total and tests. Returns them with p_value:
-- the chance of so many hits or more by Fisher's exact test, times tests, and at most 1.
-- The tail is its first term times a series, whose terms shrink at least as fast as the first does.
WITH first_terms AS (
    SELECT *, total - marked - drawn AS neither,
           CASE WHEN hits::HUGEINT * total > marked::HUGEINT * drawn THEN
               lgamma(marked + 1) - lgamma(hits + 1) - lgamma(marked - hits + 1)
               + lgamma(total - marked + 1) - lgamma(drawn - hits + 1) - lgamma(neither + hits + 1)
               - lgamma(total + 1) + lgamma(drawn + 1) + lgamma(total - drawn + 1) + ln(tests)
           END AS log_first,
           (marked - hits) / (hits + 1) * (drawn - hits) / (neither + hits + 1) AS shrinking
    FROM @tables
)
SELECT * EXCLUDE (hits, marked, drawn, total, tests, neither, log_first, shrinking),
       CASE WHEN log_first IS NULL OR log_first >= 0 THEN 1::DOUBLE
            WHEN log_first < -740 THEN 0
            WHEN shrinking = 0 THEN exp(log_first)
            ELSE least(1, exp(log_first) * list_reduce(
                range(least(marked, drawn, hits + ceil(least(-28 / ln(shrinking), 8 * sqrt(hits) + 20))::BIGINT) - 1,
                      hits - 1, -1)::DOUBLE[],
                lambda rest, k: 1 + rest * (marked - k) * (drawn - k) / ((k + 1) * (neither + k + 1)),
                1::DOUBLE))
       END AS p_value
FROM first_terms
