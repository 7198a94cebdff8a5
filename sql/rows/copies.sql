-- Takes some different @rows of a table, with their @columns, of which the @others are not the
-- target. Returns how many different rows the table has, the share of its rows that are repeated, the
-- share that have a twin with another target, and the chance that two rows agree in every column if
-- the columns are independent.
WITH agreeing AS (
    SELECT position, sum(times * times) / (sum(times) * sum(times)) AS chance
    FROM (
        SELECT position, count(*) AS times
        FROM (SELECT unnest([@columns]) AS cell, generate_subscripts([@columns], 1) AS position FROM @rows)
        GROUP BY position, cell
    )
    GROUP BY position
)
SELECT max(different), coalesce(sum(repeats) FILTER (repeats > 1), 0) / sum(repeats),
       1 - count(DISTINCT [@others]) / count(*), (SELECT exp(sum(ln(chance) ORDER BY position)) FROM agreeing)
FROM @rows
