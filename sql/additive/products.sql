-- Takes the @members of a node for each label, with their @gradient, @curvature and @variance, their
-- @words of fired rules under these @names, and the @rules in those, whose numbers are below a @base.
-- Returns each two rules of one label, with the sums of the rows that both cover.
WITH patterns AS NOT MATERIALIZED (
    -- Rows with the same rules are added up first.
    SELECT label, @rules AS rules, sum(g) AS g, sum(h) AS h, sum(s) AS s
    FROM (SELECT label, @words, @gradient AS g, @curvature AS h, @variance AS s FROM (@members))
    GROUP BY label, @names
), firsts AS NOT MATERIALIZED (
    -- One number is a much faster key than three.
    SELECT (label * @base + unnest(rules)) * @base AS first, generate_subscripts(rules, 1) AS place, rules, g, h, s
    FROM patterns
)
SELECT list(pair), list(g), list(h), list(s)
FROM (
    SELECT pair, sum(g) AS g, sum(h) AS h, sum(s) AS s
    FROM (SELECT first | unnest(rules[place:]) AS pair, g, h, s FROM firsts)
    GROUP BY pair
)
