-- Takes the table @work, an attribute's @value, each row's @outcome, and a test for the rows whose
-- value @is_lumped with others. Returns the correlation of the outcomes of two rows with one value,
-- by how many standard deviations that exceeds chance, and the share of the rows that are lumped.
WITH centred AS (
    SELECT value, copies, is_lumped, outcome - sum(copies * outcome) OVER () / sum(copies) OVER () AS gap
    FROM (SELECT @value AS value, copies::DOUBLE AS copies, @is_lumped AS is_lumped, (@outcome)::DOUBLE AS outcome FROM @work)
    WHERE value IS NOT NULL
), by_value AS (
    SELECT sum(copies) AS size, bool_or(is_lumped) AS is_lumped, sum(copies * gap * gap) AS squares,
           sum(copies * gap) ** 2 - squares AS products, size * (size - 1) AS pairs
    FROM centred
    GROUP BY value
)
SELECT sum(products) / nullif(sum(pairs) * sum(squares), 0) * sum(size) AS correlation,
       correlation * sqrt(sum(pairs) / 2), sum(if(is_lumped, size, 0)) / sum(size)
FROM by_value
