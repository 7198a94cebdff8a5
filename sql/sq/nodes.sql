-- Takes a list of @nodes. Each has a number, a label, the round `since` which it has lost rows, and
-- for each `k` a place in a row's cells, with the least and the greatest cell there.
-- The ranges become columns, as a lambda over a list of them is slower.
SELECT numbers[1] AS node, numbers[2]::SMALLINT AS label, numbers[3]::INTEGER AS since,
       numbers[3 * k + 1] AS place_k, numbers[3 * k + 2] AS low_k, numbers[3 * k + 3] AS high_k,  -- for each k
FROM (SELECT unnest(@nodes) AS numbers)
