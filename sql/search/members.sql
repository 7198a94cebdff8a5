-- Takes the table @work, the rows in @scope, and their @words for some nodes, with the @bits in use.
-- Returns a row once for each node that holds it, with that node's @constants, and with those of
-- its columns that are among the @names.
SELECT *@constants
FROM (
    SELECT *, unnest(list_filter(@bits, lambda bit: (word >> bit) & 1 = 1)) AS bit
    FROM (SELECT COLUMNS('^(@names)$'), @words FROM @work @scope)
    WHERE word <> 0
)
