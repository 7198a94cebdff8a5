-- Takes some selectors, each with the rows that are @passing it and the complexes that have it, the
-- complexes' @seeds, and those seeds' @sides.
-- Returns each complex with its seed's sides, and the `bits` of the rows that it covers.
FROM @sides JOIN (
    SELECT complex, @seeds[complex + 1] AS seed, bit_and(passing) AS bits
    FROM (SELECT unnest(complexes) AS complex, passing FROM (@passing))
    GROUP BY complex
) USING (seed)
