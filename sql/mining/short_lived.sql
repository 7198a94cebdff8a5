-- Takes @rows, @cell, @position (the time as a number) and @is_recent. Returns whether the cell has
-- many values, and nearly all of the baseline's rows have one that is seen only for a short while.
WITH lives AS MATERIALIZED (
    SELECT min(@position) AS first, max(@position) AS last, count(*) FILTER (NOT @is_recent) AS rows
    FROM @rows WHERE @cell IS NOT NULL GROUP BY @cell
)
SELECT count(*) FILTER (rows > 0) >= 10
       AND sum(rows) FILTER (last - first <= (SELECT (max(last) - min(first)) / 5 FROM lives)) >= 0.9 * sum(rows)
FROM lives
