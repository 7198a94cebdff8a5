-- Takes @table, $run and @derived, the columns that follow from the others. Returns how many rows
-- the run has there, and an order-free checksum of them.
SELECT count(*), coalesce(sum(md5_number_lower(to_json(stored)::VARCHAR)), 0)
FROM (SELECT COLUMNS(lambda name: name <> 'run' AND name NOT IN @derived) FROM sq.@table WHERE run = $run) AS stored
