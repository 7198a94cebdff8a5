-- Takes @sample and attributes of one type: their columns @values and their @slots, and whether a
-- slot @is_nominal. Makes @levels, with a code from 1 up for each value, in the values' order.
-- An ordered attribute with more than @bins values is cut where the classes' rows are, each class
-- having the same total @mass. A value that fills more than a bin counts as one, so a column of
-- mostly zeros spends its cuts on the rest.
-- Two more cuts enclose the rows of the @rarest class, which may be too few to place a quantile.
-- All values of a nominal one with more than @most_values get the code @other, for now.
CREATE TEMP TABLE @levels AS
WITH cells AS (
    SELECT unnest([@slots]) AS slot, unnest([@values]) AS value, round(weight * @mass) AS mass,
           copies, coalesce(@rarest, 0) AS rare
    FROM @sample
), known AS (
    SELECT slot, value, least(sum(mass), @bin_mass) AS mass, sum(copies)::BIGINT AS copies,
           max(rare) AS rare
    FROM cells WHERE value IS NOT NULL GROUP BY slot, value
), placed AS (
    SELECT *, row_number() OVER up_to AS place, count(*) OVER whole AS distinct_values,
           (sum(mass) OVER up_to - mass / 2) / sum(mass) OVER whole AS quantile,
           sum(rare) OVER up_to AS rare_so_far, sum(rare) OVER whole AS rare_in_all
    FROM known
    WINDOW up_to AS (PARTITION BY slot ORDER BY value ROWS UNBOUNDED PRECEDING),
           whole AS (PARTITION BY slot ORDER BY value
                     ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
)
SELECT slot, value, copies, mass,
       CASE WHEN distinct_values <= if(@is_nominal, @most_values, @bins) THEN place
            WHEN @is_nominal THEN @other
            ELSE 1 + floor(quantile * @bins) + (rare_so_far > 0)::INT + (rare_so_far - rare = rare_in_all)::INT
       END::INTEGER AS code
FROM placed
