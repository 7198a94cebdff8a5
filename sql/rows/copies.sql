-- Takes a @sample with some @attributes and its @target, and each row's @stratum and the @rate at
-- which that was drawn. Returns for each stratum: its sets of rows that agree in those attributes, the
-- share of its rows that are in one, the share of those that differ in their target, and the chance
-- that two of its rows agree.
SELECT stratum, count(*) FILTER (size > 1), sum(size) FILTER (size > 1) / sum(size) / min(rate),
       coalesce(sum(size) FILTER (is_mixed), 0) / sum(size) FILTER (is_mixed OR size > 1),
       sum(size * (size - 1.0)) / (sum(size) * sum(size))
FROM (
    SELECT stratum, min(rate) AS rate, sum(copies) AS size,
           min(min(outcome)) OVER alike <> max(max(outcome)) OVER alike AS is_mixed
    FROM (SELECT hash(@attributes) AS key, @stratum AS stratum, @rate AS rate, hash(@target) AS outcome, copies FROM @sample)
    GROUP BY key, stratum
    WINDOW alike AS (PARTITION BY key)
)
GROUP BY stratum
