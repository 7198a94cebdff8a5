-- Runs on the source's engine. Takes the rows' @keys, and returns the key up to which there are most
-- nearly @wanted rows. Some rows lie beyond it. Rows without a key come first.
SELECT "key"
FROM (
    SELECT "key", SUM(COUNT(*)) OVER (ORDER BY "key" ASC NULLS FIRST) AS up_to, SUM(COUNT(*)) OVER () AS every
    FROM @keys
    GROUP BY "key"
) AS running
WHERE "key" IS NOT NULL AND up_to < every
ORDER BY ABS(up_to - @wanted) ASC, "key" ASC
LIMIT 1
