-- Runs on the source's engine. Takes the rows' @keys with what was `seen` in them, and returns the key
-- up to which there is most nearly the @wanted share of that. Some rows lie beyond it. Rows without
-- a key come first.
SELECT "key"
FROM (
    SELECT "key", SUM(SUM("seen")) OVER (ORDER BY "key" ASC NULLS FIRST) AS up_to, SUM(SUM("seen")) OVER () AS every
    FROM @keys
    GROUP BY "key"
) AS running
WHERE "key" IS NOT NULL AND up_to < every
ORDER BY ABS(up_to - FLOOR(@wanted * every + 0.5)) ASC, "key" ASC
LIMIT 1
