-- Takes @work, its @words, the codebook's @stride and some premises: each holds for the cells from its
-- @lows to its @highs, but for its @exceptions. Makes @bitmaps: for each word, a list with the rows of
-- each premise, and the rows that are in scope.
CREATE TEMP TABLE @bitmaps AS
WITH cells AS (
    SELECT cell, word, bit_or(bit) AS bits
    FROM (SELECT unnest(cells) AS cell, word, bit FROM @work JOIN @words USING (id))
    GROUP BY cell, word
), premises AS (
    SELECT unnest(range(len(@lows))) AS premise, unnest(@lows) AS low, unnest(@highs) AS high,
           unnest(@exceptions) AS exception
), holding AS (
    SELECT premise, word, bit_or(if(cell BETWEEN low AND high AND cell <> exception, bits, 0)) AS bits
    FROM cells JOIN premises ON cell // @stride = low // @stride
    GROUP BY premise, word
)
SELECT word, y, w, amount, list(bits ORDER BY premise) AS premises, 0::HUGEINT AS scope
FROM holding JOIN (SELECT DISTINCT word, y, w, amount FROM @words) USING (word)
GROUP BY word, y, w, amount
