-- Takes @table and @cells, a list of a row's levels from the finest up. Returns distinct edges.
-- A category such as "other" may stand in two departments, and then tells neither: its children
-- are linked to their department directly.
WITH links AS MATERIALIZED (
    SELECT DISTINCT position, path[position] AS child, path[position + 1] AS parent, path[position + 2] AS above
    FROM (SELECT path, generate_subscripts(path, 1) AS position
          FROM (SELECT list_filter(cells, lambda cell, i: list_position(cells, cell) = i AND cell IS NOT NULL) AS path
                FROM (SELECT @cells AS cells FROM @table)))
    WHERE position < len(path)
), shared AS (
    SELECT child FROM links WHERE position > 1 GROUP BY child HAVING count(DISTINCT parent) > 1
)
SELECT child, parent FROM links WHERE position = 1 OR child NOT IN (FROM shared)
UNION
SELECT child, above FROM links WHERE parent IN (FROM shared) AND above IS NOT NULL
