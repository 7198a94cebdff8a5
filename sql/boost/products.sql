-- Takes the rules' @members, and the @rows with a @gradient and a @curvature for each label.
-- Returns each two rules of one label, with the sums over the rows that both cover. Rows with the
-- same rules are added up first.
WITH fired AS (
    SELECT id, label, list_sort(list(rule), 'ASC') AS rules FROM @members GROUP BY id, label
), patterns AS (
    SELECT rules, sum(@gradient) AS g, sum(@curvature) AS h FROM fired JOIN @rows USING (id) GROUP BY rules
), firsts AS (
    SELECT unnest(rules) AS first, generate_subscripts(rules, 1) AS place, rules, g, h FROM patterns
)
SELECT first, second, sum(g), sum(h)
FROM (SELECT first, unnest(rules[place:]) AS second, g, h FROM firsts)
GROUP BY first, second
