-- Takes the @planes, the codebook's @stride, and the rows of @asked, which have a `selector`: five
-- times a cell plus a `Side`. Returns them with the bitmap of the rows that pass it.
-- @below and @up_to are the rows with a known value whose code is less than the cell's, and not greater.
SELECT * EXCLUDE (slot, base, high, low, known, code), CASE selector % 5
           WHEN 0 THEN ~known
           WHEN 1 THEN if(code = 0, known, high[code // base + 1] | low[code % base + 1])
           WHEN 2 THEN @below
           WHEN 3 THEN xor(known, @up_to)
           ELSE known | ~known
       END AS passing
FROM @planes JOIN (
    SELECT *, selector // 5 // @stride AS slot, selector // 5 % @stride AS code FROM @asked
) USING (slot)
