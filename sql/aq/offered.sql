-- Takes the @places, the codebook's @stride and some @complexes. Returns for each complex the rank
-- and id of the nearest negative that it covers, and a row for each selector that excludes that one.
WITH covered AS NOT MATERIALIZED (
    SELECT complex, ours, rank_zeros, positives & bits AS positives, negatives & bits AS negatives
    FROM (@complexes)
), nearest AS NOT MATERIALIZED (
    -- Digit by digit, the negatives with a zero are kept if there are any. The least rank remains.
    SELECT *, list_sum(list_transform(rank_zeros, lambda zero, nth:
        (1 - get_bit(zero, place)) << (len(rank_zeros) - nth)))::BIGINT AS rank
    FROM (
        SELECT *, bit_position('1'::BIT, list_reduce(rank_zeros, lambda rest, zero:
            if(bit_count(rest & zero) > 0, rest & zero, rest), negatives)) - 1 AS place
        FROM covered
    )
    WHERE place >= 0
)
-- A selector for each attribute in which the negative differs from the seed.
SELECT complex, rank, id, positives, negatives, 5 * cell::BIGINT + CASE
           WHEN our % @stride = 0 THEN 0
           WHEN cell % @stride = 0 OR cell // @stride % 2 = 1 THEN 1
           WHEN our < cell THEN 2
           ELSE 3
       END AS selector
FROM (
    SELECT complex, rank, id, positives, negatives, unnest(cells) AS cell, unnest(ours) AS our
    FROM (SELECT id, place, cells FROM @places)
    JOIN (SELECT complex, rank, place, ours, positives, negatives FROM nearest) USING (place)
)
WHERE cell <> our
