-- Takes the @places up to the @last, the bitmap of @nobody, the codebook's @stride, and for each
-- attribute one of the @bases in which its codes have two digits. Makes @planes: for each attribute
-- the rows whose value is known, and for each number from 0 to the base, the rows whose `high` digit
-- is below it and those whose `low` digit is. Any range of codes is then made of a few of them.
CREATE TEMP TABLE @planes AS
WITH cells AS (
    SELECT place, unnest(cells) AS cell, unnest(@bases) AS base FROM @places
), digits AS (
    SELECT slot, base, is_high, digit, bitstring_agg(place, 0, @last) AS bits
    FROM (
        SELECT place, cell // @stride AS slot, base, unnest([true, false]) AS is_high,
               unnest([cell % @stride // base, cell % @stride % base]) AS digit
        FROM cells
    )
    GROUP BY ALL
), bounded AS (
    SELECT slot, base, is_high, bound, bit_or(if(digit < bound, bits, @nobody)) AS bits
    FROM (SELECT *, unnest(range(base + 1)) AS bound FROM digits)
    GROUP BY ALL
)
SELECT slot::BIGINT AS slot, base,
       list(bits ORDER BY bound) FILTER (is_high) AS high,
       list(bits ORDER BY bound) FILTER (NOT is_high) AS low,
       ~(high[2] & low[2]) AS known
FROM bounded
GROUP BY slot, base
