-- Takes the table @work, with each row's @risk of the @event. Returns the least risk down to
-- which the riskiest rows stay within a @budget and reach a @precision.
SELECT min(risk)
FROM (
    SELECT risk, sum(size) OVER riskier AS flagged, sum(events) OVER riskier AS caught, sum(size) OVER () AS every
    FROM (
        SELECT round(@risk, 2) AS risk, sum(amount) AS size,
               sum(if(y = @event, amount, 0)) AS events
        FROM @work
        GROUP BY ALL
    )
    WINDOW riskier AS (ORDER BY risk DESC)
)
WHERE flagged <= @budget * every AND caught >= @precision * flagged
