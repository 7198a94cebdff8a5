-- Takes the @source's rows with their `place`, the table @work, the @cells that both have, and the
-- column that holds a row's @name. Returns the name and place of each row behind a row of @work.
SELECT id, @name::VARCHAR AS name, place
FROM (SELECT *, row(@cells) AS described FROM (@source))
JOIN (SELECT id, row(@cells) AS described FROM @work) USING (described)
