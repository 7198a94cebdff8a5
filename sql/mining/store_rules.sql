-- Takes $run, @rules, their @ranks, @lookup, @transactions, and @is_sequence. Stores the rules by
-- their items' names. A sequence keeps its order, and its own expected count.
INSERT INTO sq.stored_associations
SELECT $run,
       CASE WHEN @is_sequence THEN named ELSE list_sort(named) END,
       list_sort(list_transform(consequent, lambda id: names[id])),
       count, antecedent_count, consequent_count, @transactions, p_value,
       CASE WHEN @is_sequence THEN expected END, rank
FROM (SELECT *, list_transform(antecedent, lambda id: names[id]) AS named
      FROM @rules LEFT JOIN @ranks USING (antecedent, consequent), @lookup)
