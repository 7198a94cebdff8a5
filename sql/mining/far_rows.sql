-- Takes @rows, their @cell, @is_recent and @limit. Returns the rows farthest from the median,
-- each with its distance, and the sum of the squared distances of all nearer rows.
WITH measured AS MATERIALIZED (
    SELECT @is_recent AS is_recent, @cell AS value FROM @rows WHERE @cell IS NOT NULL
), distances AS (
    -- The squares of larger numbers would overflow.
    SELECT *, least(abs(value::DOUBLE - (SELECT quantile_disc(value, 0.5) FROM measured)), 1e100) AS distance
    FROM measured
), farthest AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY distance DESC, is_recent, value) AS place
    FROM (FROM distances ORDER BY distance DESC, is_recent, value LIMIT @limit)
), others AS (
    -- Added up afresh, as taking a huge square from the total would leave only rounding.
    SELECT sum(least(distance, edge) ** 2) - any_value(edge ** 2 * taken) AS squares
    FROM distances, (SELECT min(distance) AS edge, count(*) AS taken FROM farthest)
)
SELECT is_recent, value, distance,
       squares + coalesce(sum(distance ** 2) OVER (ORDER BY place ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING), 0)
FROM farthest, others
ORDER BY place
