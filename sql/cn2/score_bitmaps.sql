-- The counting query on @bitmaps, for a heuristic's @measures, @sums, @score, @coverage and @admit.
-- $1 lists each node's premises, numbered from 1. Further parameters hold the nodes' @constants.
-- Returns the best refinements, up to the @limit: a node, a premise, and the measures' @names.
SELECT node, premise, @names
FROM (
    SELECT *, @constants
    FROM (
        SELECT node, premise, @sums
        FROM (
            -- Each word of each node, once for each premise.
            SELECT node, @measures, unnest(range(len(premises))) AS premise,
                   bit_count(covered & unnest(premises)) AS rows
            FROM (
                SELECT *, scope & coalesce(list_bit_and(list_select(premises, own)), -1) AS covered
                FROM (
                    SELECT *, unnest(nodes) AS own, unnest(range(len(nodes))) AS node
                    FROM (SELECT *, $1::VARCHAR::BIGINT[][] AS nodes FROM @bitmaps WHERE scope <> 0)
                )
            )
            WHERE covered <> 0
        )
        GROUP BY node, premise
    )
)
WHERE @admit
ORDER BY @score DESC, @coverage DESC, node, premise
LIMIT @limit
