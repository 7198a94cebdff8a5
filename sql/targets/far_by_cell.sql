-- Takes the table @work and a test of whether a row @is_far. Returns whether some cell holds a quarter
-- of the far rows, and far more than the best of all cells would by chance.
SELECT bool_or(far >= all_far / 4 AND far * ln(far / all_far / share) - far > 2 * ln(cells))
FROM (
    SELECT sum(copies) FILTER (is_far) AS far, any_value(all_far) AS all_far,
           sum(w) / any_value(all_w) AS share, count(*) OVER () AS cells
    FROM (
        SELECT unnest(cells) AS cell, copies, w, @is_far AS is_far,
               sum(copies) FILTER (is_far) OVER () AS all_far, sum(w) OVER () AS all_w
        FROM @work
    )
    GROUP BY cell
)
