-- Takes the table @work and a row's @value. Returns the median, the least and the greatest value, and
-- for each side, outwards, the values beyond which there is a @gap in the distances from the median,
-- and then at most a @share of the weight or a @few rows.
WITH by_value AS (
    SELECT @value AS value, sum(w) AS w, sum(copies) AS copies FROM @work GROUP BY ALL
), middle AS (
    SELECT min(value) AS median, max(whole) AS whole
    FROM (SELECT value, sum(w) OVER (ORDER BY value ASC) AS up_to, sum(w) OVER () AS whole FROM by_value)
    WHERE 2 * up_to >= whole
), outwards AS (
    SELECT value, median, whole, abs(value - median) AS distance, lead(value) OVER inwards AS nearer,
           sum(w) OVER inwards AS beyond, sum(copies) OVER inwards AS rows_beyond,
           sum(copies) OVER (PARTITION BY sign(value - median)) AS rows_on_its_side
    FROM by_value, middle
    WINDOW inwards AS (PARTITION BY sign(value - median) ORDER BY abs(value - median) DESC)
), gaps AS (
    FROM outwards
    WHERE distance > @gap * abs(nearer - median) AND (beyond <= @share * whole OR rows_beyond <= @few)
      AND 10 * rows_beyond <= rows_on_its_side
)
SELECT median, (SELECT min(value) FROM by_value), (SELECT max(value) FROM by_value),
       (SELECT list(nearer ORDER BY nearer DESC) FROM gaps WHERE value < median),
       (SELECT list(nearer ORDER BY nearer ASC) FROM gaps WHERE value > median)
FROM middle
