-- Takes @level, @firsts (a condition on the first itemset), @pruning (joins that drop candidates)
-- and @limit.
-- Returns Apriori's prefix join: two itemsets that differ only in their last item.
SELECT parent, partner, item
FROM (
    SELECT one.id AS parent, other.id AS partner, one.item AS previous, other.item
    FROM (FROM @level WHERE NOT perfect AND @firsts) AS one
    JOIN (FROM @level WHERE NOT perfect) AS other ON other.parent = one.parent AND other.item > one.item
) AS joined
@pruning
LIMIT @limit
