-- Adds up each measure `m` by node and cell. Takes the nodes' @members with the @measures of a row,
-- of which those in @own count. A cell is slot * @stride + code, and below the @span, a power of two.
-- @node reads the node back, or several that have the same sums and were counted as one.
SELECT @node AS node,
       node_cell % @span // @stride AS slot,
       node_cell % @span % @stride AS code,
       sum(m_row) AS m_here,  -- for each m
FROM (
    -- One key groups faster than two.
    SELECT * EXCLUDE (first, cells), first | unnest(cells) AS node_cell
    FROM (SELECT (node * @span)::@key_type AS first, cells, @measures FROM (@members) @own)
)
GROUP BY node_cell
