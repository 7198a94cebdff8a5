-- The mined rules that only one of the runs $before and $after has. @text names a row of @view.
-- Returns the change, the rule's text and the number of rules so changed, for the first $most of each.
WITH changes AS (
    SELECT CASE WHEN min(run) = $before THEN 'removed' ELSE 'added' END AS change, text
    FROM (SELECT run, @text AS text FROM sq.@view WHERE run IN ($before, $after))
    GROUP BY text
    HAVING count(DISTINCT run) = 1 AND $before <> $after
)
SELECT change, text, count(*) OVER (PARTITION BY change) AS total
FROM changes
QUALIFY row_number() OVER (PARTITION BY change ORDER BY length(text), text) <= $most
ORDER BY change, length(text), text
