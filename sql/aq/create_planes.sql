-- Takes the @places up to the @last, the bitmap of @nobody, the codebook's @stride, and for each
-- attribute one of the @bases in which its codes have two digits. Makes @planes: for each attribute
-- and each number from 0 to the base, the rows with a known value whose `high` digit is below it, and
-- those whose `low` digit is. For symbols, the digit differs from it. Any selector is a few of these.
CREATE TEMP TABLE @planes AS
WITH cells AS (
    SELECT place, unnest(cells) AS cell, unnest(@bases) AS base FROM @places
), digits AS (
    SELECT slot, base, is_high, digit, bitstring_agg(place, 0, @last) AS bits
    FROM (
        SELECT place, cell // @stride AS slot, base, unnest([true, false]) AS is_high,
               unnest([code // base, code % base]) AS digit
        FROM (SELECT *, nullif(cell % @stride, 0) AS code FROM cells)
    )
    GROUP BY ALL
), bounded AS (
    SELECT slot, base, is_high, bound,
           bit_or(if(if(slot % 2 = 1, digit <> bound, digit < bound), bits, @nobody)) AS bits
    FROM (SELECT *, unnest(range(base + 1)) AS bound FROM digits)
    GROUP BY ALL
)
SELECT slot::BIGINT AS slot, base,
       list(bits ORDER BY bound) FILTER (is_high) AS high,
       list(bits ORDER BY bound) FILTER (NOT is_high) AS low,
       high[-1] AS known
FROM bounded
GROUP BY slot, base
