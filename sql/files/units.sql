-- Takes @cells, SQL for a @cell, and the pattern of words for @absent values.
-- Returns the commonest few texts around its numbers, each with a cell that has it. A 0 needs none.
SELECT trim(regexp_replace(cell, '[eE][+-]?\d+$|[\d.,()+''’\p{Zs}-]', '', 'g')) AS unit, min(cell)
FROM (SELECT replace(@cell, '−', '-') AS cell FROM (@cells))
WHERE cell <> '0' AND NOT regexp_full_match(cell, @absent)
GROUP BY unit
ORDER BY count(*) DESC, unit
LIMIT 3
