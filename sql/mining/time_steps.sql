-- Takes @rows and @position, a time as a number. Returns how many positions there are, the first,
-- the last, and the least and the greatest step between neighbours.
SELECT count(*), min(position), max(position), min(step), max(step)
FROM (SELECT position, position - lag(position) OVER (ORDER BY position) AS step
      FROM (SELECT DISTINCT @position AS position FROM @rows) WHERE isfinite(position))
