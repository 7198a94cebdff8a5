-- Takes some complexes' selectors with the rows that are @passing each, and the seeds' @sides.
-- Returns each complex with its seed's, and the `bits` of the rows that it covers.
FROM @sides JOIN (
    SELECT complex, seed, bit_and(passing) AS bits FROM (@passing) GROUP BY complex, seed
) USING (seed)
