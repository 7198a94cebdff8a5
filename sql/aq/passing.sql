-- Takes the @planes, the codebook's @stride, and a table @asked with a column `selector`: five times a
-- cell plus a `Side`. Returns for each selector and word the bits of the rows that pass it.
-- Codes are compared with the cell's a digit at a time, for a whole word at once. Starting from no
-- row that finds the smaller codes, and from all rows also the equal ones.
SELECT selector, word, CASE selector % 5
           WHEN 0 THEN ~known
           WHEN 1 THEN known & (below | ~up_to)
           WHEN 2 THEN known & below
           WHEN 3 THEN ~up_to
           ELSE -1
       END AS passing
FROM (
    SELECT selector, word, known,
           list_reduce(zeros, lambda so_far, zero, digit: @step, 0::HUGEINT) AS below,
           list_reduce(zeros, lambda so_far, zero, digit: @step, -1::HUGEINT) AS up_to
    FROM @planes JOIN (
        SELECT DISTINCT selector, selector // 5 // @stride AS slot, selector // 5 % @stride AS code
        FROM @asked
    ) USING (slot)
)
