-- For any engine. Takes @rows with their key @own and moment @now, and @related rows with their @key,
-- time @at and @value. Gives the @most commonest values, of at least @fewest rows, that the rows can see.
SELECT sq_value, COUNT(*) AS sq_size
FROM (SELECT @key AS sq_key, @at AS sq_at, @value AS sq_value FROM @related) AS sq_theirs
JOIN (SELECT @own AS sq_key, MAX(@now) AS sq_now FROM @rows AS sq_rows GROUP BY 1) AS sq_ours
    ON sq_ours.sq_key = sq_theirs.sq_key AND sq_at < sq_now
WHERE sq_value IS NOT NULL
GROUP BY sq_value HAVING COUNT(*) >= @fewest
ORDER BY sq_size DESC, sq_value ASC LIMIT @most
