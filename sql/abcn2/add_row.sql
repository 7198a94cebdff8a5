-- Takes the table @work, and a row that the sample missed: its @values, @label, @cells, and its
-- weight before and after that of its class, @amount and @w. Adds it and returns its id.
INSERT INTO @work BY NAME
SELECT max(id) + 1 AS id, @values, @label AS y, 1 AS copies, @amount AS amount, @w AS w,
       true AS uncovered, @cells AS cells
FROM @work
RETURNING id
