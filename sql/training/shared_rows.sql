-- Takes the table @work, and the lists of the rules of a @first and a @second model that hold for a
-- row. Returns each two rules with the observations that they share.
SELECT first, second, sum(amount)
FROM (
    SELECT first, unnest(seconds) AS second, amount
    FROM (SELECT unnest(firsts) AS first, seconds, amount
          FROM (SELECT @first AS firsts, @second AS seconds, sum(amount) AS amount FROM @work GROUP BY ALL))
)
GROUP BY first, second
