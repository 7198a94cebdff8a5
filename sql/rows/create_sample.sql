-- Takes @rows (the drawn rows, with their weight, what they stand for, what was seen, and their copies) and their columns @cells.
-- Makes @sample: one row for each distinct one, with the weight and the observations that it stands
-- for. @least is the least weight that a row of a thinned stratum stands for, and NULL in the others.
CREATE TEMP TABLE @sample AS
SELECT @cells,
       sum(copies * ceil(least(seen, 1e9)))::BIGINT AS copies,
       sum(copies * greatest(1, round(stands_for / @grain))) * @grain AS weight,
       sum(copies * greatest(1, round(stands_for * (times::DOUBLE / row_weight::DOUBLE) / @grain))) * @grain
           AS amount
FROM (SELECT *, greatest(row_weight::DOUBLE, @least) * @scale AS stands_for FROM (@rows))
GROUP BY ALL
