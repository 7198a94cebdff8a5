-- Takes the @members of a node for each label, with their @gradient, @curvature and @variance, and their
-- @words of fired rules under these @names. Adds up the rows on which the same rules fire.
-- Returns a row for each label, with the @lists of those patterns' words and the lists of their sums.
SELECT label, list(g), list(h), list(s), @lists
FROM (
    SELECT label, @names, sum(g) AS g, sum(h) AS h, sum(s) AS s
    FROM (SELECT label, @words, @gradient AS g, @curvature AS h, @variance AS s FROM (@members))
    GROUP BY label, @names
)
GROUP BY label
