-- Takes the table @work. Makes @words, which gives each row a bit in a word of @width rows. The rows
-- of a word have the same class and weight, so a count of its bits gives any sum over them.
CREATE TEMP TABLE @words AS
SELECT id, y, w, amount, 1::HUGEINT << (place % @width) AS bit,
       dense_rank() OVER (ORDER BY y, w, amount, place // @width)::INTEGER AS word
FROM (SELECT id, y, w, amount, row_number() OVER (PARTITION BY y, w, amount ORDER BY id) - 1 AS place FROM @work)
