-- Runs on the source's engine. Takes @rows that are near one threshold each: its number `cut`, its
-- `side` (1 for <=, -1 for >), the `gain` if the rule takes the row, whether it `is_taken` now, and
-- the row's value in the one of the columns @values that belongs to the threshold's attribute.
-- Returns, where a place at least as good as the present one exists, the values on the two sides of
-- the best place. Those that trail it by a @slack of what chance gives count too, which leaves room for a round number.
SELECT cut, @lowest, @highest_next
FROM (
    SELECT *, MAX(worth) OVER (PARTITION BY cut) AS best,
           ROW_NUMBER() OVER (PARTITION BY cut ORDER BY worth DESC, place) AS choice
    FROM (
        SELECT cut, @values, @leads,
               ROW_NUMBER() OVER up_to AS place,
               COUNT(*) OVER (PARTITION BY cut) AS places,
               side * SUM(gain) OVER up_to
                   + CASE WHEN side < 0 THEN SUM(gain) OVER (PARTITION BY cut) ELSE 0 END
                   - SUM(taken) OVER (PARTITION BY cut) AS worth,
               SUM(GREATEST(gain, 0) - taken) OVER (PARTITION BY cut) AS perfect_worth,
               SQRT(SUM(gain * gain) OVER (PARTITION BY cut)) AS chance
        FROM (
            SELECT cut, side, @values, SUM(gain) AS gain, SUM(gain * is_taken) AS taken
            FROM (@rows) AS near
            WHERE gain <> 0
            GROUP BY cut, side, @values
        ) AS by_value
        WINDOW up_to AS (PARTITION BY cut ORDER BY @order)
    ) AS swept
    WHERE place < places
) AS ranked
WHERE best >= 0 AND (choice = 1 OR worth > best - @slack * LEAST(chance, perfect_worth - best))
GROUP BY cut
