-- Takes a table's $catalog, $schema and $name. Returns about how many rows it has, if it is stored in
-- this database or is temporary, and else no row.
SELECT estimated_size FROM duckdb_tables()
WHERE database_name IN (current_database(), 'temp')
  AND database_name = $catalog AND schema_name = $schema AND table_name = $name
