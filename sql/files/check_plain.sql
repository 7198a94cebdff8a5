-- Takes @cells, SQL for whether a row @is_empty, @is_header or @is_doubtful, and one of @checks for each
-- column, so that every cell is read. Returns the number of rows and of each such kind, and the checks' results.
SELECT count(*), count(*) FILTER (@is_empty), count(*) FILTER (@is_header), count(*) FILTER (@is_doubtful), @checks
FROM (@cells)
