-- Takes the table @work, the @unit that a row belongs to (NULL if it is on its own), its @outcome, and
-- a list of its attributes' @values. Returns for each attribute, in order, how many times as much its
-- covariance with the outcome varies by chance as it would if all observations were independent.
WITH cells AS MATERIALIZED (
    SELECT id, @unit AS unit, w, copies, (@outcome)::DOUBLE AS outcome,
           unnest(@values) AS value, generate_subscripts(cells, 1) AS place
    FROM @work
), means AS (
    SELECT place, sum(w * outcome) / sum(w) AS mean_outcome, sum(w * value) / sum(w) AS mean_value,
           sum(w * outcome * value) / sum(w) - mean_outcome * mean_value AS covariance
    FROM cells GROUP BY place
), units AS (
    SELECT place, sum(part * part / copies) AS apart,
           if(any_value(unit) IS NULL, apart, sum(part) * sum(part)) AS together
    FROM (SELECT *, w * ((outcome - mean_outcome) * (value - mean_value) - covariance) AS part FROM cells JOIN means USING (place))
    GROUP BY place, unit, if(unit IS NULL, id, 0)
)
-- Three degrees of freedom went into the means, which matters among few units.
SELECT sum(together) / nullif(sum(apart), 0) * count(*) / greatest(count(*) - 3, 0.01)
FROM units GROUP BY place ORDER BY place
