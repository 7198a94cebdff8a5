-- Specialises complexes, each against the nearest negative that it covers.
-- Takes the selectors that are @offered to each, with the rows that pass them, and the @units, with
-- which @p and @n weigh the positives and the negatives that are left.
-- Returns for each complex its negative's rank and id, and the selectors with those two weights.
SELECT complex, any_value(rank), any_value(id), list(selector), list(@p), list(@n)
FROM (
    SELECT complex, rank, id, selector,
           positives & passing AS positives, negatives & passing AS negatives
    FROM (@offered)
), @units
GROUP BY complex
