-- Takes @rows, their column @time with its @type and @position, $days, and @where, a condition on
-- the @table. Returns the days to which the last row could be moved, and still meet that condition.
SELECT sqlsq_day
FROM (
    SELECT last.* REPLACE ((last.@time + to_days((sqlsq_day - floor(@position / 86400))::INTEGER))::@type AS @time),
           sqlsq_day
    FROM (FROM @rows WHERE isfinite(@position) ORDER BY @time DESC LIMIT 1) AS last,
         unnest($days::BIGINT[]) AS days(sqlsq_day)
) AS @table
WHERE @where
