-- Takes the table @combinations, and reads `patterns`. Returns for each pattern the combinations that
-- share a rule with it, each once, however many rules they share.
SELECT DISTINCT pattern, voter
FROM (SELECT pattern, unnest(fired) AS rule FROM patterns)
JOIN (SELECT DISTINCT voter, unnest(rules) AS rule FROM (@combinations)) USING (rule)
