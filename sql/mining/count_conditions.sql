-- Takes @patterns, @second (unnest(items), or first for no pairs) and @limit. Returns each pair of
-- conditions that occurs, with its rows in all and its recent ones. A single condition is paired
-- with itself.
SELECT first, second, sum(count)::BIGINT AS count, sum(recent)::BIGINT AS recent
FROM (SELECT first, @second AS second, count, recent
      FROM (SELECT unnest(items) AS first, * FROM @patterns))
WHERE first <= second
GROUP BY first, second
LIMIT @limit
