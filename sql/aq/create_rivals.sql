-- Takes @work, its @places up to the @last, the bitmap of @nobody, the seeds' @ids, which rows of a
-- seed's class are @positive, and the @steps: how far apart two neighbouring
-- codes of each attribute are. Makes the @seeds, and their @negatives, ranked from the nearest on.
-- A row that equals the seed is no negative, as no selector could exclude it.
-- The @sides of the @kept seeds stay, and the new ones join them: a seed's positives and negatives as
-- bitmaps, and for each `digit` of a rank, from the highest down, the negatives with a zero there.
CREATE OR REPLACE TEMP TABLE @seeds AS
SELECT id::INTEGER AS seed, y AS label, draw AS our_draw, cells AS ours, points AS our_points
FROM @places
WHERE list_contains(@ids, id);

CREATE OR REPLACE TEMP TABLE @negatives AS
SELECT seed, id, place, distance,
       row_number() OVER (PARTITION BY seed ORDER BY distance, by_cells, id)::INTEGER AS rank
FROM (
    SELECT seed, id, place, by_cells,
           list_sum(list_transform(points, lambda point, nth:
               least(1, abs(point - our_points[nth]) * @steps[nth]))) AS distance
    FROM @places, @seeds
    WHERE y <> label AND draw <> our_draw
);

DELETE FROM @sides WHERE NOT list_contains(@kept, seed);

INSERT INTO @sides
SELECT seed, ours, positives, negatives, rank_zeros
FROM @seeds JOIN (
    SELECT y AS label, bitstring_agg(place, 0, @last) AS positives
    FROM @places SEMI JOIN (SELECT id FROM @work WHERE @positive) USING (id)
    GROUP BY y
) USING (label) JOIN (
    SELECT seed, bitstring_agg(place, 0, @last) AS negatives, [
        coalesce(bitstring_agg(if((rank >> digit) & 1 = 0, place, NULL), 0, @last), @nobody),  -- for each digit
    ] AS rank_zeros
    FROM @negatives
    GROUP BY seed
) USING (seed)
