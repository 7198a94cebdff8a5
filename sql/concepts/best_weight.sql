-- One step of iterative weight perturbation. Takes @work, a class's @label, the @feature whose
-- weight moves, the sum of the @other_terms, the weight's @current value and the @least it may have.
-- A row changes sides where the weight passes -U = -other terms / feature. The candidates are the
-- midpoints of neighbouring distinct -U and one value beyond each end; a running sum scores them all.
-- Returns them best first, and equals by their distance from the current value in the order @ties.
-- Each has the weight of its wrong rows, how many there are, and the two U that it lies between.
WITH crossings AS (
    -- Rounding to some @places keeps sums that differ only in their last bits from making a gap.
    SELECT round(-others / nullif(x, 0), @places) AS place,
           sum(if(x = 0, if(side * others > @clear, 0, w), if(side * x > 0, w, 0))) AS wrong_below,
           sum(if(x = 0, 0, if(side * x > 0, -w, w))) AS change
    FROM (SELECT w, if(y = @label, 1, -1) AS side, @feature AS x, @other_terms AS others FROM @work)
    GROUP BY place
), gaps AS (
    SELECT place AS high, lag(place) OVER up_to AS low,
           sum(wrong_below) OVER () + sum(change) OVER up_to - change AS wrong
    FROM (
        -- The row without a place closes the last gap.
        SELECT place, sum(wrong_below) AS wrong_below, sum(change) AS change
        FROM (FROM crossings UNION ALL VALUES (NULL, 0, 0))
        GROUP BY place
    )
    WINDOW up_to AS (ORDER BY place NULLS LAST ROWS UNBOUNDED PRECEDING)
)
SELECT coalesce((greatest(low, @least) + high) / 2, high - 1, greatest(low, @least) + 1, @current) AS value,
       wrong, count(*) OVER (), 0 - low, 0 - high
FROM gaps
WHERE coalesce(high > @least, true)
ORDER BY wrong, abs(value - @current) @ties, value
@limit
