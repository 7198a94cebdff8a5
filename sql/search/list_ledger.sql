-- What each rule and each condition of a list is worth. Takes the table @work with its @words, which
-- have these @names and a bit for each condition, and the rules' @spans in them.
-- The last rule is the default. Returns each rule with the place -1 and the rows that it decides, and
-- with the place of each condition and the rows that it would decide but for that. The rows are in
-- groups by the other rule that would or does decide them: those rules, the groups' @own_total and
-- weight, and the sum of their @other_total. The order is fixed, as losses are added up as floats.
WITH patterns AS NOT MATERIALIZED (
    -- Rows that meet the same conditions are added up first.
    SELECT [@names] AS words, y, sum(w) AS mass, sum(total) AS total
    FROM (SELECT @words, y, @weight AS w, @row_total AS total FROM @work)
    GROUP BY @names, y
), missed AS NOT MATERIALIZED (
    SELECT y, mass, total,
           list_transform(@spans, lambda span: (~words[span.word] >> span.first) & span.bits) AS misses
    FROM patterns
), placed AS NOT MATERIALIZED (
    SELECT *, decider + list_position(misses[decider + 1:], 0) AS runner_up
    FROM (SELECT *, list_position(misses, 0) AS decider FROM missed)
), near AS NOT MATERIALIZED (
    -- A rule between the two would get the rows if both it and the decider changed. They weigh
    -- nothing there, and only show that those drops bear on each other.
    SELECT y, if(rule > decider, 0, mass) AS mass, if(rule > decider, 0, total) AS total, rule, miss,
           if(miss = 0, runner_up, decider) AS other
    FROM (
        SELECT y, mass, total, decider, runner_up, unnest(misses[:last]) AS miss,
               unnest(range(1, last + 1)) AS rule
        FROM (SELECT *, coalesce(runner_up - 1, decider) AS last FROM placed)
    )
    WHERE miss & (miss - 1) = 0
)
SELECT rule - 1, if(miss = 0, -1, bit_count(miss - 1)),
       list(other - 1), list(total), list(mass), sum(other_total)
FROM (
    SELECT rule, miss, other, sum(mass) AS mass, sum(@own_total) AS total,
           sum(@other_total) AS other_total
    FROM near
    GROUP BY rule, miss, other
)
GROUP BY rule, miss
ORDER BY rule, miss
