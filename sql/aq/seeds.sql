-- Takes @work, its @places and the @seeds. Returns for each seed its class and cells, and each class
-- that the rows with these cells have, with its weight. The heaviest class is first.
SELECT seed, label, ours, y, sum(work.w) AS weight
FROM @work AS work JOIN @places USING (id) JOIN @seeds ON draw = our_draw
GROUP BY seed, label, ours, y
ORDER BY seed, weight DESC, y
