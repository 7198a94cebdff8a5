-- Takes nothing. Returns the schema, name and SQL of each view and macro that a user made.
SELECT schema_name, view_name, sql FROM duckdb_views() WHERE NOT internal AND sql <> ''
UNION ALL
SELECT schema_name, function_name, macro_definition FROM duckdb_functions()
WHERE NOT internal AND macro_definition IS NOT NULL
