-- Takes @table, $records (a JSON array of objects) and $shape (their from_json structure).
-- Inserts them by column name; the table's types convert the text.
INSERT INTO @table BY NAME
SELECT unnest(from_json($records, $shape), max_depth := 2)
