-- Takes the numbered @rules and @held (basket, item). Returns each antecedent with its offers, and
-- with its item that the fewest of these baskets hold.
SELECT antecedent, rarest, list({'place': place, 'rule': rule, 'points': points}) AS offers
FROM @rules
JOIN (
    SELECT antecedent, arg_min(item, coalesce(baskets, 0)) AS rarest
    FROM (SELECT antecedent, unnest(antecedent) AS item FROM (SELECT DISTINCT antecedent FROM @rules))
    LEFT JOIN (SELECT item, count(*) AS baskets FROM @held GROUP BY item) USING (item)
    GROUP BY antecedent
) USING (antecedent)
GROUP BY antecedent, rarest
