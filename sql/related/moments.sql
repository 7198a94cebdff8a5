-- For any engine. Takes @rows of entities with their key @own, the @firsts of their related rows,
-- and @moments, of which @now is the number. Gives each entity at each moment after its first row.
SELECT sq_rows.*, sq_moments.as_of
FROM @rows AS sq_rows
JOIN (SELECT sq_key, MIN(sq_at) AS sq_at FROM (@firsts) AS sq_each GROUP BY sq_key) AS sq_firsts
    ON sq_firsts.sq_key = @own
CROSS JOIN (@moments) AS sq_moments
WHERE sq_firsts.sq_at < @now
