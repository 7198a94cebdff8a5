-- Takes @child_rules, the @counts of their itemsets and @lookup. Returns those with at most three
-- quarters of their parent's confidence, each with the number of all that could be tested, and a
-- 2 × 2 table: are the child's baskets commoner among the parent's that lack the consequent?
SELECT list_sort(list_transform(antecedent, lambda id: names[id])) AS antecedent,
       list_sort(list_transform(consequent, lambda id: names[id])) AS consequent,
       parent, child, count, antecedent_count, child_count, child_antecedent_count, tests,
       child_antecedent_count - child_count AS hits, antecedent_count - count AS marked,
       child_antecedent_count AS drawn, antecedent_count AS total
FROM (
    SELECT rules.*, whole.count AS child_count, part.count AS child_antecedent_count,
           count(*) OVER () AS tests
    FROM @child_rules AS rules
    JOIN @counts AS part ON part.key = child_key
    JOIN @counts AS whole ON whole.key = whole_key
    WHERE part.count BETWEEN 1 AND antecedent_count - 1
), @lookup
WHERE 4::HUGEINT * child_count * antecedent_count <= 3::HUGEINT * count * child_antecedent_count
