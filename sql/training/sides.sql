-- For each side of the @test on a @value of @work: whether it holds, and the number of different
-- values with their least and greatest. The side with fewer is first.
SELECT @test AS holds, count(DISTINCT @value) AS different, min(@value), max(@value)
FROM @work
WHERE @value IS NOT NULL
GROUP BY holds
ORDER BY different, holds
