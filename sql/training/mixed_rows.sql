-- Takes the @sample, its @cells and its @stratum. Draws @draws rows from each stratum, and @donors rows
-- from all, by weight and at even steps, so that no draw depends on the order of the rows.
-- Returns each drawn row once for each of @variants from 0, with its `share` of all weight as a whole
-- number. In variant k, the k-th of the @mixed cells is a donor's.
WITH distinct_rows AS MATERIALIZED (
    SELECT @cells, @stratum AS stratum, sum(weight) AS weight, hash(@cells) AS lot FROM @sample GROUP BY ALL
), running AS MATERIALIZED (
    SELECT *,
           sum(weight) OVER (PARTITION BY stratum ORDER BY lot, @cells) AS in_stratum,
           sum(weight) OVER (PARTITION BY stratum) AS of_stratum,
           sum(weight) OVER (ORDER BY lot, @cells) AS in_all,
           sum(weight) OVER () AS of_all
    FROM distinct_rows
), own AS (
    SELECT *, row_number() OVER (ORDER BY stratum, draw) % @donors AS place
    FROM (SELECT *, unnest(range(ceil((in_stratum - weight) / of_stratum * @draws)::BIGINT,
                                 ceil(in_stratum / of_stratum * @draws)::BIGINT)) AS draw
          FROM running)
), donor AS (
    SELECT *, row_number() OVER (ORDER BY hash(draw), draw) - 1 AS place
    FROM (SELECT *, unnest(range(ceil((in_all - weight) / of_all * @donors)::BIGINT,
                                 ceil(in_all / of_all * @donors)::BIGINT)) AS draw
          FROM running)
)
SELECT variant, ceil(own.of_stratum / own.of_all * 1e9)::BIGINT AS share, @mixed
FROM own JOIN donor USING (place), range(@variants) AS variants (variant)
