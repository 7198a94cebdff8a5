-- Takes @rules, @antecedents, @itemsets and @transactions. Returns the rules with their items, all
-- three counts, and the count that is expected of unrelated sides.
SELECT antecedents.items AS antecedent, consequents.items AS consequent,
       rules.antecedent AS antecedent_key, rules.consequent AS consequent_key,
       rules.count, antecedent_count, consequents.count AS consequent_count,
       antecedent_count::DOUBLE * consequents.count / @transactions AS expected
FROM @rules AS rules
JOIN @antecedents AS antecedents ON antecedents.key = rules.antecedent
JOIN @itemsets AS consequents ON consequents.key = rules.consequent
