-- Takes @patterns, $nodes (lists of conditions), @fewest rows and @limit. Returns each node's number
-- with each further condition, and the sums of the rows that meet both: earlier, then recent.
SELECT node, id, @earlier, @later
FROM (
    SELECT node, unnest(items) AS id, patterns.* EXCLUDE (items, met)
    FROM (SELECT *, unnest(items) AS met FROM @patterns) AS patterns
    JOIN (SELECT unnest($nodes) AS conditions, generate_subscripts($nodes, 1) AS node) ON met = conditions[-1]
    WHERE list_has_all(items, conditions)
)
GROUP BY node, id
HAVING sum(power0) >= @fewest
LIMIT @limit
