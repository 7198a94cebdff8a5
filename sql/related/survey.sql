-- For any engine. Takes @rows with their key @own and moment @now, and @related rows with their @key
-- and some tests of their time. Gives how many keys each side has and both have, their pairs of a moment
-- and a related row, those moments and rows, the most related rows of one key, and how many related rows pass each test.
SELECT COUNT(sq_moments), COUNT(sq_size), COUNT(sq_moments + sq_size), SUM(sq_moments * sq_size),
       SUM(sq_moments + sq_size), MAX(sq_size), SUM(sq_untimed), SUM(sq_past), SUM(sq_midnights), SUM(sq_utc_midnights)
FROM (
    SELECT @own AS sq_key, COUNT(DISTINCT @now) AS sq_moments
    FROM @rows AS sq_rows WHERE @own IS NOT NULL GROUP BY 1
) AS sq_ours FULL JOIN (
    SELECT @key AS sq_key, COUNT(*) AS sq_size,
           COUNT(CASE WHEN @is_untimed THEN 1 END) AS sq_untimed,
           COUNT(CASE WHEN @is_past THEN 1 END) AS sq_past,
           COUNT(CASE WHEN @is_past AND @is_midnight THEN 1 END) AS sq_midnights,
           COUNT(CASE WHEN @is_past AND @is_utc_midnight THEN 1 END) AS sq_utc_midnights
    FROM @related WHERE @key IS NOT NULL GROUP BY 1
) AS sq_theirs ON sq_ours.sq_key = sq_theirs.sq_key
