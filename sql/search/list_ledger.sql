-- What each rule and each condition of a list is worth. Takes the table @work, the rules' @outputs,
-- and for each rule the bits of the conditions that a row @misses. The last rule is the default.
-- A numeric target's @value is one more column. Returns groups of the rows that a rule decides (miss 0), or would decide but for one condition:
-- the rule, the miss, the other rule that would or does decide them, their class if the default rule
-- decides them, their weight, and their @own_loss and @other_loss under the two rules.
WITH placed AS (
    SELECT y, w@value, misses, list_position(misses, 0) AS decider,
           decider + list_position(misses[decider + 1:], 0) AS runner_up
    FROM (SELECT y, w@value, [@misses] AS misses FROM @work)
), near AS (
    SELECT y, w@value, rule, miss, if(miss = 0, runner_up, decider) AS other, @outputs AS outputs
    FROM (
        SELECT y, w@value, decider, runner_up, unnest(misses[:decider]) AS miss,
               unnest(range(1, decider + 1)) AS rule
        FROM placed
    )
    WHERE bit_count(miss) <= 1
)
SELECT rule - 1, miss, other - 1, if(other IS NULL, y, NULL), sum(w), sum(@own_loss), sum(@other_loss)
FROM near
GROUP BY ALL
