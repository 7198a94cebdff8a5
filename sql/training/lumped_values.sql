-- Takes @sample, an attribute's @value and @slot, its @levels, and a number for each row's @outcome.
-- Of the values that share the code @other, returns how many they are, their rows, and by how many
-- standard deviations rows with one value are more alike in their outcome than chance would have it.
WITH lumped AS (
    SELECT value, sample.copies, (@outcome)::DOUBLE AS outcome
    FROM @sample AS sample JOIN @levels AS levels ON levels.value = sample.@value
    WHERE slot = @slot AND code = @other
), centred AS (
    SELECT value, copies, outcome - sum(copies * outcome) OVER () / sum(copies) OVER () AS gap FROM lumped
), scaled AS (
    SELECT value, copies, gap / nullif(sqrt(sum(copies * gap * gap) OVER () / sum(copies) OVER ()), 0) AS z FROM centred
), by_value AS (
    SELECT sum(copies) AS copies, sum(copies * z) ** 2 - sum(copies * z * z) AS products,
           sum(copies) * (sum(copies) - 1) AS pairs
    FROM scaled
    GROUP BY value
)
SELECT count(*), coalesce(sum(copies), 0), sum(products) / sqrt(2 * nullif(sum(pairs), 0)) FROM by_value
