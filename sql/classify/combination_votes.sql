-- Takes @combinations, a row for each list of rules and class. Numbers the lists as voters.
SELECT dense_rank() OVER (ORDER BY rules) AS voter, rules, position, count, weight
FROM @combinations
