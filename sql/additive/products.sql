-- Takes the @members of a node for each label, with their @gradient and @curvature, their @words of
-- fired rules under these @names, and the @rules in those, whose numbers are below a @base. Returns
-- each two rules of one label, with the sums of the rows that both cover.
WITH patterns AS NOT MATERIALIZED (
    -- Rows with the same rules are added up first.
    SELECT label, @rules AS rules, sum(g) AS g, sum(h) AS h
    FROM (SELECT label, @words, @gradient AS g, @curvature AS h FROM (@members))
    GROUP BY label, @names
), firsts AS NOT MATERIALIZED (
    -- One number is a much faster key than three.
    SELECT (label * @base + unnest(rules)) * @base AS first, generate_subscripts(rules, 1) AS place, rules, g, h
    FROM patterns
)
SELECT pair // @base // @base, pair // @base % @base, pair % @base, sum(g), sum(h)
FROM (SELECT first | unnest(rules[place:]) AS pair, g, h FROM firsts)
GROUP BY pair
