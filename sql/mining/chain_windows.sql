-- Takes @ends (chain, entity, low, high), the events that complete a chain. Returns the stretches of
-- positions that may follow, without overlap, each with how many positions come in later ones.
WITH trimmed AS (
    SELECT chain, entity, high,
           greatest(low, max(high) OVER (PARTITION BY chain, entity ORDER BY low, high
                                         ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS low
    FROM @ends
)
SELECT *, (sum(high - low) OVER (PARTITION BY chain, entity ORDER BY low DESC) - (high - low))::BIGINT AS later
FROM trimmed
WHERE low < high
