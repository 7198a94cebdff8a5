-- Takes @sample and attributes of one type: their columns @values and their @slots, and whether a
-- slot @is_nominal. Makes @levels, with a code from 1 up for each value, in the values' order.
-- An ordered attribute with more than @bins values is cut where the classes' rows are, each class
-- having the same total @mass. A value that fills more than a bin counts as one, so a column of
-- mostly zeros spends its cuts on the rest.
-- Two more cuts enclose the rows of the @rarest class, which may be too few to place a quantile.
-- All values of a nominal one with more than @most_values get the code @other, for now.
CREATE TEMP TABLE @levels AS
WITH cells AS (
    SELECT unnest([@slots]) AS slot, unnest([@values]) AS value, mass, copies, is_rare
    FROM (SELECT *, round(weight * @mass)::BIGINT AS mass, @rarest = 1 AS is_rare FROM @sample)
), known AS MATERIALIZED (
    SELECT slot, value, least(sum(mass), @bin_mass)::BIGINT AS mass, sum(copies)::BIGINT AS copies,
           bool_or(is_rare) AS is_rare
    FROM cells WHERE value IS NOT NULL GROUP BY slot, value
), whole AS (
    SELECT slot, count(*) AS distinct_values, sum(mass)::BIGINT AS all_mass,
           distinct_values <= if(@is_nominal, @most_values, @bins) AS has_few,
           min(value) FILTER (is_rare) AS first_rare, max(value) FILTER (is_rare) AS last_rare
    FROM known GROUP BY slot
), placed AS (
    -- One running sum gives a value's place among few, or the mass up to it among many.
    SELECT *, (sum(if(has_few, 1, mass)) OVER up_to)::BIGINT AS so_far
    FROM known JOIN whole USING (slot)
    WINDOW up_to AS (PARTITION BY slot ORDER BY value ROWS UNBOUNDED PRECEDING)
)
SELECT slot, value, copies, mass,
       CASE WHEN has_few THEN so_far
            WHEN @is_nominal THEN @other
            ELSE 1 + floor((so_far - mass / 2) / all_mass * @bins)
                 + coalesce((value >= first_rare)::INT + (value > last_rare)::INT, 1)
       END::INTEGER AS code
FROM placed
