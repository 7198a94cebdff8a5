-- Takes @sample and its @cells. Makes the table that learners search: see Training.
CREATE TEMP TABLE @work AS
SELECT row_number() OVER () AS id, sample.* EXCLUDE (weight), (@label)::SMALLINT AS y,
       greatest(1, round(weight * @class_weight / @grain)) * @grain AS w,
       true AS uncovered, coalesce(cells, []) AS cells
FROM @sample AS sample
LEFT JOIN (SELECT id, list_sort(list(cell)) AS cells FROM (@cells) GROUP BY id) AS coded
    ON coded.id = sample.rowid
