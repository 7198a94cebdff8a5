-- Takes the @planes, the codebook's @stride, and a table @asked with a column `selector`: five times a
-- cell plus a `Side`. Returns for each selector and word the bits of the rows that pass it.
-- @below and @up_to compare the codes with the cell's, a digit at a time for a whole word at once.
SELECT selector, word, CASE selector % 5
           WHEN 0 THEN ~known
           WHEN 1 THEN known & (@below | ~@up_to)
           WHEN 2 THEN known & @below
           WHEN 3 THEN ~@up_to
           ELSE -1
       END AS passing
FROM @planes JOIN (
    SELECT selector, selector // 5 // @stride AS slot, selector // 5 % @stride AS code
    FROM (SELECT DISTINCT selector FROM @asked)
) USING (slot)
