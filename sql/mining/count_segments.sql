-- Takes @patterns, $nodes (lists of conditions), the @totals of their powers, @fewest rows and @limit.
-- Returns each node's number with each further condition, and the sums of the rows that meet both:
-- @earlier, then @later.
WITH wanted AS (
    SELECT node, unnest(conditions) AS id, len(conditions) AS length
    FROM (SELECT unnest($nodes) AS conditions, generate_subscripts($nodes, 1) AS node)
), held AS (
    -- Carrying a row's list along with each of its items would cost the square of its length.
    SELECT node, pattern
    FROM (SELECT rowid AS pattern, unnest(items) AS id FROM @patterns) JOIN wanted USING (id)
    GROUP BY node, pattern, length
    HAVING count(*) = length
), by_period AS (
    SELECT node, id, recent, @totals
    FROM (SELECT node, unnest(items) AS id, patterns.* EXCLUDE (items)
          FROM @patterns AS patterns JOIN held ON pattern = patterns.rowid)
    GROUP BY node, id, recent
)
SELECT node, id, @earlier, @later
FROM by_period
GROUP BY node, id
HAVING sum(power0) >= @fewest
LIMIT @limit
