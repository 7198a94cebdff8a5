-- Takes @rows and their column @text. Gives its known cells and different values, and for a thousand
-- of those the mean number of words, and of words that begin with no capital and no digit.
WITH texts AS (SELECT @text AS text, count(*) AS size FROM @rows WHERE @text IS NOT NULL GROUP BY 1)
SELECT (SELECT sum(size) FROM texts), (SELECT count(*) FROM texts),
       avg(len(regexp_extract_all(text, '\S+'))),
       avg(len(regexp_extract_all(text, '(^|\s)[\p{Ll}\p{Lo}]')))
FROM (SELECT text FROM texts ORDER BY hash(text) ASC LIMIT 1000)
