-- Takes the table @work, the run's @seed, the @last place, a @stride and a weight's @grain.
-- Makes @places, which gives each row its place in a bitmap, and @units: for each binary digit of the
-- weights its worth, and the rows that have it, unless all do. A few counts of bits then give a weight.
-- `points` are its cells for measuring distances, with a missing value far from all others.
-- `draw` numbers the distinct descriptions in a seeded order. It is the order of the seeds.
-- `by_cells` numbers them in their own order, which settles equal distances.
-- The @sides are filled by add_sides.sql.
CREATE TEMP TABLE @places AS
SELECT id, y, w, cells, (row_number() OVER (ORDER BY id) - 1)::INTEGER AS place,
       list_transform(cells, lambda cell: if(cell % @stride = 0, 1e18, cell)) AS points,
       dense_rank() OVER (ORDER BY md5_number('@seed:' || cells::VARCHAR))::INTEGER AS draw,
       dense_rank() OVER (ORDER BY cells)::INTEGER AS by_cells
FROM @work;

CREATE TEMP TABLE @units AS
SELECT list((1::BIGINT << digit) * @grain ORDER BY digit) AS worth,
       list(bits ORDER BY digit) AS weighing
FROM (
    SELECT digit, if(count(*) <= @last, bitstring_agg(place, 0, @last), NULL) AS bits
    FROM (SELECT place, (w / @grain)::BIGINT AS grains FROM @places), range(62) AS digits(digit)
    WHERE (grains >> digit) & 1 = 1
    GROUP BY digit
);

CREATE TEMP TABLE @sides (seed INTEGER, ours BIGINT[], positives BIT, negatives BIT, rank_zeros BIT[])
