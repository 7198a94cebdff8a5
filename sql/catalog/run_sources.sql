-- Takes $engine, such as duckdb. Returns for each run that learned there, oldest first, the name of
-- its source, and the query if it was one. A taxonomy is a further source.
SELECT run, name, query FROM (
    SELECT position, run, engine, source AS name, details ->> 'query' AS query FROM sq.stored_runs
    UNION ALL
    SELECT position, run, engine, parameters ->> 'taxonomy', NULL FROM sq.stored_runs
)
WHERE name IS NOT NULL AND starts_with(engine, $engine)
ORDER BY position
