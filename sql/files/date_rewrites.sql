-- Takes the @steps by which the cells s0 are rewritten, and tests of which of them make @changes.
-- Returns whether each cell with a digit is a year and the next one, and the tests' results.
SELECT bool_and(s0[6:] IS NOT DISTINCT FROM format('{:02d}', (TRY_CAST(s0[:4] AS INTEGER) + 1) % 100))
           FILTER (regexp_matches(s0, '\d')),
       @changes
FROM (@steps)
