-- Takes the rules' @members, and the @rows with a @gradient and a @curvature for each label.
-- Returns each two rules of one label, with the number and sums of the rows that both cover. Rows with the
-- same rules are added up first.
WITH fired AS (
    SELECT id, label, list_sort(list(rule), 'ASC') AS rules FROM @members GROUP BY id, label
), patterns AS (
    SELECT rules, count(*) AS n, sum(@gradient) AS g, sum(@curvature) AS h FROM fired JOIN @rows USING (id) GROUP BY rules
), firsts AS (
    SELECT unnest(rules) AS first, generate_subscripts(rules, 1) AS place, rules, n, g, h FROM patterns
)
SELECT first, second, sum(n), sum(g), sum(h)
FROM (SELECT first, unnest(rules[place:]) AS second, n, g, h FROM firsts)
GROUP BY first, second
