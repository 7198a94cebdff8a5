-- Takes the @places and the @seeds. Returns for each seed its class and cells, and each class that
-- the rows with these cells have, with its weight. The heaviest class is first.
SELECT seed, label, ours, y, sum(w) AS weight
FROM @places JOIN @seeds ON draw = our_draw
GROUP BY seed, label, ours, y
ORDER BY seed, weight DESC, y
