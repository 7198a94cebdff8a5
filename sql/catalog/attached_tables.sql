-- Takes the name of an attached $database. Returns catalog, schema and name of its tables and views.
SELECT table_catalog, table_schema, table_name FROM information_schema.tables
WHERE lower(table_catalog) = lower($database)
