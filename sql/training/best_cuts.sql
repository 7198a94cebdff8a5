-- Runs on the source's engine. Takes @rows that are near one threshold each: its number `cut`, its
-- `side` (1 for <=, -1 for >), the `gain` if the rule takes the row, whether it `is_taken` now, and
-- the row's value in the one of the columns @values that belongs to the threshold's attribute.
-- Returns, where a place at least as good as the present one exists, the values on its two sides.
SELECT cut, @values, @next_values
FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY cut ORDER BY worth DESC, place) AS choice
    FROM (
        SELECT cut, @values, @leads,
               ROW_NUMBER() OVER up_to AS place,
               COUNT(*) OVER (PARTITION BY cut) AS places,
               side * SUM(gain) OVER up_to
                   + CASE WHEN side < 0 THEN SUM(gain) OVER (PARTITION BY cut) ELSE 0 END
                   - SUM(taken) OVER (PARTITION BY cut) AS worth
        FROM (
            SELECT cut, side, @values, SUM(gain) AS gain, SUM(gain * is_taken) AS taken
            FROM (@rows) AS near
            WHERE gain <> 0
            GROUP BY cut, side, @values
        ) AS by_value
        WINDOW up_to AS (PARTITION BY cut ORDER BY @order)
    ) AS swept
    WHERE place < places AND worth >= 0
) AS ranked
WHERE choice = 1
