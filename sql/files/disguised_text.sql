-- Takes @rows, some text @columns with their @positions, and the patterns of @absent values,
-- an @amount and a @rare_date.
-- Returns the positions of those whose first cells could all be numbers, dates or missing.
SELECT position
FROM (SELECT unnest([@positions]) AS position, unnest([@columns]) AS cell FROM (FROM (@rows) LIMIT 1000))
GROUP BY position
HAVING bool_and(regexp_full_match(cell, @absent) OR regexp_full_match(cell, @amount)
    OR regexp_full_match(cell, @rare_date) OR regexp_full_match(
    cell, '(?i)([\p{Nd}＋-：\p{Zs}.,:/''’+−-]|[etz]|inf(inity)?|[ap]m|st|nd|rd|th|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)*'
)) AND bool_or(regexp_matches(cell, '\p{Nd}'))
