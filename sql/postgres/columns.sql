-- Takes a table's @oid. Returns its columns: the name, whether the role may read it, and whether it
-- alone is the primary key.
SELECT attname, has_column_privilege(attrelid, attnum, 'SELECT'),
       EXISTS (SELECT FROM pg_constraint
               WHERE conrelid = attrelid AND contype = 'p' AND conkey = ARRAY[attnum])
FROM pg_attribute
WHERE attrelid = @oid AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
