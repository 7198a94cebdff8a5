-- Takes the @places, some seeds' @ids, and the @steps: how far apart two neighbouring codes of each
-- attribute are. Returns each seed's negatives with their distances from it.
-- A row that equals the seed is no negative, as no selector could exclude it.
SELECT seed, id, place, by_cells,
       list_sum(list_transform(points, lambda point, nth:
           least(1, abs(point - our_points[nth]) * @steps[nth]))) AS distance
FROM @places, (
    SELECT id::INTEGER AS seed, y AS label, draw AS our_draw, points AS our_points
    FROM @places WHERE list_contains(@ids, id)
)
WHERE y <> label AND draw <> our_draw
