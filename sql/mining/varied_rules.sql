-- Takes @rules, @itemset (what the rules of one line share) and @most. Returns antecedent,
-- consequent and rank for the surest rule of each of the @most strongest itemsets.
-- Strength is a lift that few baskets do not vouch for in full. An item gets two rules in a round.
WITH surest AS (
    SELECT unnest(arg_min({'antecedent': antecedent, 'consequent': consequent, 'strength': strength},
                          (-count / antecedent_count, last_name)))
    FROM (SELECT *, round(ln(count / expected) - 3 / sqrt(count), 9) AS strength,
                 names[consequent[1]] AS last_name
          FROM @rules, @lookup)
    GROUP BY @itemset
), strongest AS (
    SELECT *, row_number() OVER (ORDER BY strength DESC, antecedent, consequent) AS place
    FROM (FROM surest ORDER BY strength DESC, antecedent, consequent LIMIT @most)
), turns AS (
    SELECT place, row_number() OVER (PARTITION BY item ORDER BY place) AS turn
    FROM (SELECT place, unnest(list_distinct(antecedent || consequent)) AS item FROM strongest)
)
SELECT antecedent, consequent, row_number() OVER (ORDER BY round, place) AS rank
FROM strongest
JOIN (SELECT place, (max(turn) - 1) // 2 AS round FROM turns GROUP BY place) USING (place)
