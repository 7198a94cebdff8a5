-- Takes @work, its @places, the seeds' @ids, which rows of a seed's class are @positive, the
-- codebook's @stride, and the @steps: how far apart two neighbouring codes of each attribute are.
-- Makes the @seeds, their two @sides as bits, and their @negatives, ranked from the nearest on.
-- A row that equals the seed is no negative, as no selector could exclude it.
CREATE OR REPLACE TEMP TABLE @seeds AS
SELECT id::INTEGER AS seed, y AS label, draw AS our_draw, cells AS ours
FROM @work JOIN @places USING (id)
WHERE list_contains(@ids, id);

CREATE OR REPLACE TEMP TABLE @sides AS
SELECT seed, word, any_value(work.w) AS w,
       bit_or(if(y = label AND @positive, bit, 0)) AS positives,
       bit_or(if(y <> label AND draw <> our_draw, bit, 0)) AS negatives
FROM @work AS work JOIN @places USING (id), @seeds
GROUP BY seed, word;

CREATE OR REPLACE TEMP TABLE @negatives AS
SELECT seed, id, word, bit, distance,
       row_number() OVER (PARTITION BY seed ORDER BY distance, by_cells, id) AS rank
FROM (
    SELECT seed, id, word, bit, by_cells,
           list_sum(list_transform(cells, lambda cell, place: least(1, abs(cell - ours[place]) * if(
               cell % @stride = 0 OR ours[place] % @stride = 0, 1, @steps[place]
           )))) AS distance
    FROM @work JOIN @places USING (id), @seeds
    WHERE y <> label AND draw <> our_draw
)
