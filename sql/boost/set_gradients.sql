-- Takes the table @work, its rules' @members and their @weights. Their @sums give each row's @scores,
-- those the @shares that it is predicted, and those its @slopes: the gradients and curvatures.
UPDATE @work SET @slopes
FROM (
    SELECT id AS scored_id, @shares
    FROM (
        SELECT id, @scores
        FROM @work
        LEFT JOIN (SELECT id, @sums FROM (SELECT *, (@weights)[rule + 1] AS weight FROM @members) GROUP BY id)
            USING (id)
    )
)
WHERE id = scored_id
