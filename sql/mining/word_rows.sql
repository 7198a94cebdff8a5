-- Takes the items' @bitmaps of so many @bytes, and the @placed items (id, place from 1).
-- Returns a row for each 128 baskets, with every item's bits there: as a list, and in @columns.
WITH words AS (
    SELECT place, block, start, coalesce(bytes[start + 1:start + 16]::BIT::HUGEINT, 0) AS word
    FROM (@placed CROSS JOIN (SELECT DISTINCT block FROM @bitmaps))
    LEFT JOIN (SELECT id, block, bits::BLOB AS bytes FROM @bitmaps) USING (id, block),
    range(0, @bytes, 16) AS starts(start)
)
SELECT words, @columns FROM (SELECT list(word ORDER BY place) AS words FROM words GROUP BY block, start)
