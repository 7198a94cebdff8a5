-- Takes the table @work, and whether each rule of a list @holds, with their @outputs.
-- Returns its rows with the index, from 0, of the first and of the second rule that holds.
SELECT * EXCLUDE (holds), list_position(holds, true) - 1 AS decider,
       decider + list_position(holds[decider + 2:], true) AS runner_up, @outputs AS outputs
FROM (SELECT *, [@holds] AS holds FROM @work)
