-- Takes @work, its @places and some @labels. Returns the ids of each class's next few uncovered rows
-- in the seeded order, up to the @depth: first each class's first, then each one's second.
SELECT id
FROM (
    SELECT min(id) AS id, y, row_number() OVER (PARTITION BY y ORDER BY draw) AS turn
    FROM @places JOIN (SELECT id, y FROM @work WHERE uncovered AND y IN (@labels)) USING (id)
    GROUP BY y, draw
)
WHERE turn <= @depth
ORDER BY turn, y
