-- Takes the @paths of Parquet files. Returns each column whose values may change as it is read, with
-- its stored types: a decimal of too many digits, or one whose type differs by more than its width.
SELECT min(name), list(DISTINCT stored ORDER BY stored)
FROM (
    SELECT name, precision, if(precision > 38, format('DECIMAL({},{})', precision, scale), duckdb_type) AS stored
    FROM parquet_schema(@paths)
    WHERE duckdb_type <> '"NULL"'
)
GROUP BY lower(name)
HAVING max(precision) > 38 OR count(DISTINCT regexp_replace(stored, '.*INT.*|DECIMAL.*', 'exact')) > 1
ORDER BY 1
