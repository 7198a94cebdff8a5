-- Takes $run and its @stock. Returns the best rule for each antecedent and offered item.
-- Its points are the chance that it adds to the item, in millionths, and less if few baskets show it.
-- Weak rules mostly repeat each other, so a rule counts with its confidence, or else for a third.
SELECT antecedent, place::INTEGER AS place, confidence, lift, count,
       round(1e6 * greatest(confidence - confidence / lift, 0) * antecedent_count / (antecedent_count + 2)
                 * greatest(confidence, 1 / 3))::BIGINT AS points
FROM (SELECT *, unnest(consequent) AS item FROM sq.associations WHERE run = $run)
JOIN (SELECT item, place FROM @stock) USING (item)
QUALIFY row_number() OVER (
    PARTITION BY antecedent, item ORDER BY confidence DESC, len(consequent), lift DESC, count DESC
) = 1
