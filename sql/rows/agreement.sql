-- Takes a @sample, the @hashes of some attributes, and a test for the rows of one @stratum. Returns the
-- chance that two of those rows would agree in all attributes, if these were independent.
SELECT exp(sum(ln(chance) ORDER BY position))
FROM (
    SELECT position, sum(times * times) / (sum(times) * sum(times)) AS chance
    FROM (
        SELECT position, sum(copies)::DOUBLE AS times
        FROM (SELECT unnest(cells) AS cell, generate_subscripts(cells, 1) AS position, copies
              FROM (SELECT [@hashes] AS cells, copies FROM @sample WHERE @stratum))
        GROUP BY position, cell
    )
    GROUP BY position
)
