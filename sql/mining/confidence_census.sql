-- Takes @rules and @significance. Returns, for each whole percentage of confidence, how many rules
-- with a lift above 1 have it, and whether one of them is significant.
SELECT 100 * count // antecedent_count, count(*), min(p_value) <= @significance
FROM @rules
WHERE count > expected
GROUP BY 1
