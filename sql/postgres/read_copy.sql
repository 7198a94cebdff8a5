-- Runs in DuckDB. Takes the @file that PostgreSQL's COPY wrote, its columns as @texts, and the length
-- of its @longest row. Reads it.
read_csv(@file, columns = {@texts}, header = true, auto_detect = false, delim = ',', quote = '"',
         escape = '"', allow_quoted_nulls = false, hive_partitioning = false, parallel = false,
         max_line_size = @longest, buffer_size = 2 * @longest)
