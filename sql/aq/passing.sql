-- Takes the @planes, the codebook's @stride, and the rows of @asked, which have a `selector`: five
-- times a cell plus a `Side`. Returns them with the bitmap of the rows that pass it.
-- Of the rows with a known value, @other have another code than the cell's, @below a smaller one, and
-- @up_to no greater one.
SELECT * EXCLUDE (slot, base, planes, known, code), CASE selector % 5
           WHEN 0 THEN ~known
           WHEN 1 THEN if(code = 0, known, @other)
           WHEN 2 THEN @below
           WHEN 3 THEN xor(known, @up_to)
           ELSE known | ~known
       END AS passing
FROM @planes AS attributes JOIN (
    SELECT *, selector // 5 // @stride AS slot, selector // 5 % @stride AS code FROM @asked
) USING (slot)
