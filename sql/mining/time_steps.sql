-- Takes @rows, @position (a time as a number) and @since, such a number. Returns how many positions
-- there are, since, the first, one that only strays precede, the last, and the least and the usual
-- step between neighbours.
SELECT count(*), @since, min(position), quantile_disc(position, 0.02) FILTER (position < @since),
       max(position), min(step), quantile_disc(step, 0.5)
FROM (SELECT position, position - lag(position) OVER (ORDER BY position) AS step
      FROM (SELECT DISTINCT @position AS position FROM @rows) WHERE isfinite(position))
