-- Takes @work, its @words and their @bitmaps. Notes there the rows that meet the @scope.
UPDATE @bitmaps AS bitmaps SET scope = found.bits
FROM (
    SELECT word, bit_or(if(is_in, bit, 0)) AS bits
    FROM @words JOIN (SELECT id, @scope AS is_in FROM @work) USING (id)
    GROUP BY word
) AS found
WHERE found.word = bitmaps.word
