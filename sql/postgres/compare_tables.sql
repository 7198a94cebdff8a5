-- Takes the oid of an @old table or view, and the name of the @new table that is to replace it.
-- Returns whether they have the same columns, and whether anything would go with the old one that
-- the new one lacks: an owner, grants, row security, or what depends on it, such as an index, a
-- constraint, a default, a trigger, a policy or a view.
WITH shapes AS (
    SELECT array_agg((attname, atttypid, atttypmod)::text ORDER BY attnum) AS columns,
           bool_or(attacl IS NOT NULL) AS has_grants
    FROM pg_attribute WHERE attrelid IN (@old, @new::regclass) AND attnum > 0 AND NOT attisdropped
    GROUP BY attrelid
)
SELECT (SELECT count(DISTINCT columns) = 1 FROM shapes),
       before.relowner <> after.relowner OR before.relacl IS DISTINCT FROM after.relacl
       OR before.relrowsecurity OR (SELECT bool_or(has_grants) FROM shapes)
       OR EXISTS (SELECT FROM pg_depend
                  WHERE refclassid = 'pg_class'::regclass AND refobjid = before.oid AND deptype <> 'i')
FROM pg_class before, pg_class after
WHERE before.oid = @old AND after.oid = @new::regclass
