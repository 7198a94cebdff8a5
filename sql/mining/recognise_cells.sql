-- Takes @lines (cells, filled) and $names, those of the cells' columns. Returns the shares of lines
-- with a gap, of later cells whose value the first column has too, and of names that are also values.
WITH lines AS MATERIALIZED @lines, vocabulary AS MATERIALIZED (
    SELECT cell, count(*) FILTER (position > 1) AS later, bool_or(position = 1) AS comes_first
    FROM (SELECT unnest(cells) AS cell, generate_subscripts(cells, 1) AS position FROM lines)
    WHERE cell IS NOT NULL
    GROUP BY cell
)
SELECT avg((filled < len(cells))::INTEGER),
       (SELECT coalesce(sum(later) FILTER (comes_first) / nullif(sum(later), 0), 0) FROM vocabulary),
       (SELECT count(*) / len($names) FROM vocabulary WHERE list_contains($names, cell))
FROM lines
