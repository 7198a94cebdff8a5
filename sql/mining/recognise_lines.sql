-- Takes @rows, of which it reads the @sampled ones, a @key and @cells, a list of texts.
-- Returns, for each position in it, the baskets, rows, distinct (basket, cell) and distinct cells.
SELECT position, count(DISTINCT basket), count(*), count(DISTINCT (basket, cell)), count(DISTINCT cell)
FROM (SELECT basket, unnest(cells) AS cell, generate_subscripts(cells, 1) AS position
      FROM (SELECT @key AS basket, @cells AS cells FROM @rows WHERE @sampled))
WHERE basket IS NOT NULL AND cell IS NOT NULL
GROUP BY position
