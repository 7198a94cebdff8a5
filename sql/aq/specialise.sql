-- Specialises complexes, each against the nearest negative that it covers.
-- Takes the @units, and the selectors that are @offered to each, with the rows that pass them.
-- Returns for each complex its negative's rank and id, the selectors that this offers, and for each
-- of them the weight that is left of the positives and of the negatives.
WITH counts AS NOT MATERIALIZED (
    SELECT complex, rank, id, selector,
           sum(unit * bit_count(if(weighing IS NULL, positives, positives & weighing))) AS p,
           sum(unit * bit_count(if(weighing IS NULL, negatives, negatives & weighing))) AS n
    FROM (
        SELECT complex, rank, id, selector,
               positives & passing AS positives, negatives & passing AS negatives
        FROM (@offered)
    ), @units
    GROUP BY complex, rank, id, selector
)
SELECT complex, rank, id, list(selector), list(p), list(n) FROM counts GROUP BY complex, rank, id
