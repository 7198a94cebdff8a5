-- Takes the @sample and its @cells, and a row's @stratum as a number, with that one's weight @of_stratum
-- and the weight @before it. Draws @draws rows from each stratum, and @donors rows from all, by weight
-- and at even steps, so that no draw depends on the order of the rows. A @stride pairs them up.
-- Returns each drawn row once for each of @variants from 0, with its `share` of @of_all weight as a
-- whole number. In variant k, the k-th of the @mixed cells is a donor's.
WITH running AS MATERIALIZED (
    SELECT *, sum(weight) OVER (ORDER BY stratum, lot ROWS UNBOUNDED PRECEDING) AS so_far
    FROM (
        SELECT @cells, @stratum AS stratum, @of_stratum AS of_stratum, @before AS before,
               hash(@cells) AS lot, sum(weight) AS weight
        FROM @sample
        GROUP BY @cells
    )
), own AS NOT MATERIALIZED (
    SELECT *, (stratum::BIGINT * @draws + draw) * @stride % @donors AS place
    FROM (SELECT *, unnest(range(ceil((so_far - before - weight) / of_stratum * @draws)::BIGINT,
                                 ceil((so_far - before) / of_stratum * @draws)::BIGINT)) AS draw
          FROM running)
), donor AS NOT MATERIALIZED (
    SELECT *, unnest(range(ceil((so_far - weight) / @of_all * @donors)::BIGINT,
                           ceil(so_far / @of_all * @donors)::BIGINT)) AS place
    FROM running
)
SELECT variant, ceil(own.of_stratum / @of_all * 1e9)::BIGINT AS share, @mixed
FROM own JOIN donor USING (place), (SELECT unnest(range(@variants)) AS variant)
