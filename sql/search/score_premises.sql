-- The counting query: scores every premise that could be added to every node of a beam.
-- Takes the nodes' @members, and for each measure its value in a row and the sums from which a
-- premise's @counts follow. A cell is below the @span, a power of two.
-- Returns one list of the @top premises, best first. Each is a list too: score, tie-breakers and counts.
-- Every column of every step costs time, even on few rows, so each hands on only what is needed.
WITH cells AS NOT MATERIALIZED (
    -- Each row of each node, once for each of its cells. One key groups faster than two.
    SELECT * EXCLUDE (first, cells), first | unnest(cells) AS node_cell
    FROM (SELECT (node * @span)::@key_type AS first, cells, @measures FROM (@members) @own)
), cell_sums AS NOT MATERIALIZED (
    -- @twins are nodes that were counted as one.
    SELECT unnest(@twins[node_cell // @span + 1]) AS node,
           node_cell % @span // @stride AS slot, node_cell % @span % @stride AS code, @sums
    FROM cells
    GROUP BY node_cell
), attribute_sums AS NOT MATERIALIZED (
    SELECT node, slot, @lists, @totals
    FROM (SELECT *@ranking FROM cell_sums)
    GROUP BY node, slot
), running_sums AS NOT MATERIALIZED (
    -- Each cell again, with the sums of its attribute's cells up to it.
    SELECT @running FROM (SELECT @beside FROM (SELECT *, @unlisted FROM attribute_sums))
), premises AS NOT MATERIALIZED (
    -- A cell stands for a few premises, such as <= and > at its upper edge.
    SELECT *, unnest(@kinds) AS kind FROM running_sums
), counted AS NOT MATERIALIZED (
    SELECT node, slot, code, kind, @counts@constants FROM premises
)
SELECT @top FROM (SELECT @best AS premise FROM counted WHERE @admit @best_of)
