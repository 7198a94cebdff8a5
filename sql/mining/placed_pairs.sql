-- Takes the level of the @pairs, the @candidates joined from it, and the @placed items (id, place).
-- Returns each pair that is a candidate's parent, with the places of its items.
SELECT pairs.id AS parent, one.place AS first, other.place AS second
FROM @pairs AS pairs
JOIN @placed AS one ON one.id = pairs.parent
JOIN @placed AS other ON other.id = pairs.partner
WHERE pairs.id IN (SELECT parent FROM @candidates)
