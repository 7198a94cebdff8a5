-- Takes @coded (items, recent, level) and @last, the highest id to keep. Returns each distinct row
-- of a period with the sums of the powers of its levels. Every row meets the condition 0.
SELECT list_prepend(0, list_filter(items, lambda id: id <= @last)) AS items, recent, @powers
FROM @coded
WHERE level IS NOT NULL
GROUP BY 1, 2
