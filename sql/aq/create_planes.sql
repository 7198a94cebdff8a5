-- Takes @work, its @places, the codebook's @stride and how many binary @digits each attribute's codes
-- have. Makes @planes: for each attribute and word, the rows whose value is known, and for each
-- digit from the lowest up, the rows whose code has a zero there.
CREATE TEMP TABLE @planes AS
WITH cells AS (
    SELECT word, bit, unnest(cells) AS cell, unnest(@digits) AS digits
    FROM @work JOIN @places USING (id)
), planes AS (
    SELECT cell // @stride AS slot, word, digit,
           bit_or(if(cell % @stride = 0, 0, bit)) AS known,
           bit_or(if((cell % @stride >> digit) & 1 = 0, bit, 0)) AS zeros
    FROM (SELECT *, unnest(range(digits)) AS digit FROM cells)
    GROUP BY ALL
)
SELECT slot::BIGINT AS slot, word, any_value(known) AS known, list(zeros ORDER BY digit) AS zeros
FROM planes
GROUP BY slot, word
