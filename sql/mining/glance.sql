-- Takes @rows and @cells, a list of texts. Returns, for each position in it, whether the first
-- rows mostly differ there, whether they all agree, and whether they could all be flags.
SELECT position, count(DISTINCT cell) >= 0.8 * count(*), count(DISTINCT cell) <= 1,
       bool_and(cell IS NULL OR lower(cell) IN ('true', 'false') OR coalesce(try_cast(cell AS DOUBLE) IN (0, 1), false))
FROM (SELECT unnest(cells) AS cell, generate_subscripts(cells, 1) AS position
      FROM (SELECT @cells AS cells FROM @rows LIMIT 200))
GROUP BY position
