-- Takes @rows and some text @columns with their @positions.
-- Returns the position of each column that has values, and the first @most of them in order.
WITH pairs AS (
    SELECT DISTINCT *
    FROM (SELECT unnest([@positions]) AS position, unnest([@columns]) AS value FROM (@rows))
    WHERE value IS NOT NULL
)
SELECT position, min(value, @most) FROM pairs GROUP BY position
