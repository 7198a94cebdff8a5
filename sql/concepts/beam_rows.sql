-- Takes @patterns, with the `bits` of the conditions that rows meet and the `cost` of covering them,
-- and @candidates, sets of conditions as bits. Returns the rows for score_tables.
SELECT candidate, bit_count(bits & chosen) AS met, cost
FROM @patterns, (SELECT unnest(range(len(sets)))::INTEGER AS candidate, unnest(sets) AS chosen
                 FROM (SELECT [@candidates]::BIGINT[] AS sets))
