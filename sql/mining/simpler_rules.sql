-- Takes @rules, the @subsets of the @antecedents, the @itemsets and @tests. Returns a 2 × 2 table
-- for each rule and each item of its antecedent: among the baskets that hold the other items, does
-- this one make the consequent likelier?
SELECT antecedent_key, consequent_key, rules.count AS hits, simpler.count AS marked,
       antecedent_count AS drawn, others.count AS total, @tests AS tests
FROM @rules AS rules
JOIN @subsets AS subsets ON whole = antecedent_key
JOIN @antecedents AS others ON others.key = part
JOIN @itemsets AS simpler ON simpler.key = xor(part, consequent_key)
