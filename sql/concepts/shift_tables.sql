-- Takes @tallies: the weight of the rows by class, and by how many conditions of each criteria table
-- they have `met`. Also each table's m (@needed) and class (@labels). The largest margin
-- decides, and of equal ones the first. Returns by how much the weight of the right rows grows when
-- one table, counted from 1, has its m changed by a shift.
WITH ranked AS (
    -- A key orders tables by margin and then by place.
    SELECT y, w, keys, list_reverse_sort(keys)[:2] AS top
    FROM (
        SELECT y, w, list_transform(met, lambda count, i: (count - [@needed][i]) * @tables - i) AS keys
        FROM @tallies
    )
), contests AS (
    SELECT *, [@labels][place] = y AS is_own, if(key = top[1], top[2], top[1]) AS rival,
           if(key = top[1], second_is_right, first_is_right) AS rival_is_right
    FROM (
        SELECT y, w, top, unnest(keys) AS key, unnest(range(1, @tables + 1)) AS place,
               [@labels][list_position(keys, top[1])] = y AS first_is_right,
               [@labels][list_position(keys, top[2])] = y AS second_is_right
        FROM ranked
    )
)
SELECT place, shift,
       sum(w * (if(key - shift * @tables > rival, is_own, rival_is_right)::INT - first_is_right::INT)) AS gain
FROM contests, (VALUES (-2), (-1), (1), (2)) AS shifts(shift)
GROUP BY place, shift
ORDER BY gain DESC, abs(shift), place, shift
