-- Takes the @paths of Parquet files. Returns the names of the columns that were a pandas index, or no row.
SELECT try(decode(value)->>'$.index_columns[*]') FROM parquet_kv_metadata(@paths) WHERE key = 'pandas' LIMIT 1
