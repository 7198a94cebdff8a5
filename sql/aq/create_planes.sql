-- Takes the @places up to the @last, the bitmap of @nobody, the codebook's @stride, and for each
-- attribute one of the @bases in which its codes have the @positions 0, 1, … of digits.
-- Makes @planes: for each attribute, position and number from 0 to the base, in that order, the rows
-- with a known value whose digit is below the number; for symbols, those whose digit differs from it.
-- Any selector is a few of these.
CREATE TEMP TABLE @planes AS
WITH cells AS (
    SELECT place, unnest(cells) AS cell, unnest(@bases) AS base FROM @places
), digits AS (
    SELECT cell // @stride AS slot, base, position,
           nullif(cell % @stride, 0) // (base ** position)::BIGINT % base AS digit,
           bitstring_agg(place, 0, @last) AS bits
    FROM (SELECT *, unnest(@positions) AS position FROM cells)
    GROUP BY ALL
), bounded AS (
    SELECT slot, base, position, bound,
           bit_or(if(if(slot % 2 = 1, digit <> bound, digit < bound), bits, @nobody)) AS bits
    FROM (SELECT *, unnest(range(base + 1)) AS bound FROM digits)
    GROUP BY ALL
)
SELECT slot::BIGINT AS slot, base, list(bits ORDER BY position, bound) AS planes, planes[-1] AS known
FROM bounded
GROUP BY slot, base
