-- The counting query: scores every premise that could be added to every node of a beam.
-- Takes the nodes' @members, and for each measure its value in a row, its @sums, and the @windows
-- from which a premise's @counts follow. A cell's @rank in its attribute is below half the @span.
-- Returns the @best premises, best first, each as one value: its score, tie-breakers and counts.
-- On a small table a statement costs what its text does, so the slots hold only what is needed.
WITH cells AS NOT MATERIALIZED (
    -- Each row of each node, once for each of its cells.
    SELECT node, unnest(cells) AS cell, @measures FROM (@members)
), cell_sums AS NOT MATERIALIZED (
    SELECT node, cell // @stride AS slot, cell % @stride AS code, @sums
    FROM cells
    GROUP BY node, cell
), ranked AS NOT MATERIALIZED (
    SELECT *, @rank AS rank, (node::BIGINT * @slots + slot) * @span + rank AS key FROM cell_sums
), running_sums AS NOT MATERIALIZED (
    -- Along each attribute, and over the whole of it.
    SELECT *, @windows FROM ranked WINDOW up_to AS (@up_to), whole AS (@whole)
), premises AS NOT MATERIALIZED (
    -- A cell stands for a few premises, such as <= and > at its upper edge.
    SELECT *, unnest(@kinds) AS kind FROM running_sums
), counted AS NOT MATERIALIZED (
    SELECT *, @counts FROM premises
)
SELECT @best AS premise
FROM counted
WHERE @admit
@best_of
ORDER BY premise DESC
@limit
