-- Takes the @places and some seeds' @ids. Returns for each seed its class and cells, and each class
-- that the rows with these cells have, with its weight. The heaviest class is first.
SELECT seed.id, seed.y, seed.cells, equal.y, sum(equal.w) AS weight
FROM @places AS seed JOIN @places AS equal USING (draw)
WHERE list_contains(@ids, seed.id)
GROUP BY seed.id, seed.y, seed.cells, equal.y
ORDER BY seed.id, weight DESC, equal.y
