-- Takes @work, its @places and some @complexes. Returns the ids of the uncovered positives of each.
SELECT complex, list(id)
FROM (
    SELECT id, place FROM @places SEMI JOIN (SELECT id FROM @work WHERE uncovered) USING (id)
), (SELECT complex, positives & bits AS bits FROM (@complexes))
WHERE get_bit(bits, place) = 1
GROUP BY complex
