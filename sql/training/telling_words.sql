-- Takes a @sample's @text, and each row's @unit, @stratum and @outcome. Gives the @most words whose rows
-- differ most from the others in some stratum's outcome, by χ², how many words were tried, and how many
-- have a greater χ² than chance gives the best of them.
-- A word needs @fewest rows and @fewest_units. At most @inside times as many rows may have its letters,
-- though digits mean the same inside a longer number.
WITH texts AS MATERIALIZED (
    -- Rounded, outcomes add up alike in any order.
    SELECT lower(@text) AS text, coalesce(@unit, hash(rowid)) AS unit, copies, @stratum AS stratum,
           round((@outcome)::DOUBLE * 256) / 256 AS outcome
    FROM @sample WHERE @text IS NOT NULL
), whole AS (
    SELECT sum(copies) AS size FROM texts
), strata AS (
    SELECT stratum, sum(copies * outcome) / size AS mean,
           sum(copies * outcome * outcome) / size - mean * mean AS variance
    FROM texts, whole GROUP BY stratum, size
), tokens AS MATERIALIZED (
    SELECT unit, copies, stratum, outcome, unnest(list_distinct(regexp_extract_all(
        text, '[\p{L}\p{M}\p{N}]+(?:[''’]\p{L}+)?|[\p{Sc}!?%]'
    ))) AS word
    FROM texts
), words AS MATERIALIZED (
    SELECT word, sum(copies) AS size FROM tokens
    GROUP BY word HAVING size >= @fewest AND count(DISTINCT unit) >= @fewest_units
), scored AS MATERIALIZED (
    SELECT word, words.size, max(
        (coalesce(total, 0) - words.size * mean) ** 2
        / nullif(words.size * (1 - words.size / whole.size) * variance, 0)
    ) AS score
    FROM words CROSS JOIN strata CROSS JOIN whole
    LEFT JOIN (SELECT word, stratum, sum(copies * outcome) AS total FROM tokens GROUP BY ALL)
        USING (word, stratum)
    GROUP BY ALL HAVING score > 0 ORDER BY score DESC, word ASC LIMIT 2 * @most
)
SELECT word, (SELECT count(*) FROM words) AS tried,
       (SELECT count(*) FROM scored WHERE score > 2 * ln((SELECT count(*) FROM words, strata))) AS telling
FROM scored JOIN texts ON contains(text, word)
GROUP BY word, size, score HAVING sum(copies) <= @inside * size OR regexp_full_match(word, '\d+')
ORDER BY score DESC, length(word) DESC, word ASC LIMIT @most
