-- Takes @work, its @places up to the @last, the bitmap of @nobody, some seeds' @negatives, and which
-- rows of a seed's class are @positive. Of the @sides, those of the @kept seeds stay, and these join
-- them: a seed's positives and negatives as bitmaps, and for each `digit` of a rank by distance, from
-- the highest down, the negatives with a zero there.
DELETE FROM @sides WHERE NOT list_contains(@kept, seed);

INSERT INTO @sides
SELECT seed, cells, positives, negatives, rank_zeros
FROM (
    SELECT seed, bitstring_agg(place, 0, @last) AS negatives, [
        coalesce(bitstring_agg(if((rank >> digit) & 1 = 0, place, NULL), 0, @last), @nobody),  -- for each digit
    ] AS rank_zeros
    FROM (
        SELECT seed, place,
               row_number() OVER (PARTITION BY seed ORDER BY distance, by_cells, id)::INTEGER AS rank
        FROM (@negatives)
    )
    GROUP BY seed
) JOIN (SELECT id AS seed, y, cells FROM @places) USING (seed) JOIN (
    SELECT y, bitstring_agg(place, 0, @last) AS positives
    FROM @places SEMI JOIN (SELECT id FROM @work WHERE @positive) USING (id)
    GROUP BY y
) USING (y)
