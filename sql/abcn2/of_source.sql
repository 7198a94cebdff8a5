-- Takes $source. Returns its stored arguments, oldest first.
SELECT argument, key_column, target, text FROM sq.arguments
WHERE lower(source) = lower($source)
ORDER BY argument
