-- Takes $source. Returns what is known of the file that it was loaded from, or no row.
SELECT source, file, format, options, linked, file_hash, table_hash, found FROM sq.loaded_files
WHERE lower(source) = lower($source)
