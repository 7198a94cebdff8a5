-- Takes the table @work and the run's @seed. Makes @places, which gives each row a bit in a word of
-- @width rows. The rows of a word weigh the same, so a count of its bits gives their weight.
-- `draw` numbers the distinct descriptions in a seeded order. It is the order of the seeds.
-- `by_cells` numbers them in their own order, which settles equal distances.
CREATE TEMP TABLE @places AS
SELECT id, w, dense_rank() OVER (ORDER BY w, place // @width)::INTEGER AS word,
       1::HUGEINT << (place % @width) AS bit,
       dense_rank() OVER (ORDER BY md5_number('@seed:' || cells::VARCHAR))::INTEGER AS draw,
       dense_rank() OVER (ORDER BY cells)::INTEGER AS by_cells
FROM (SELECT id, w, cells, row_number() OVER (PARTITION BY w ORDER BY id) - 1 AS place FROM @work)
