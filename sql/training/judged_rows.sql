-- Takes @rows with a variant and a share, their @actual class's position, the rules that have @fired on
-- them, and the @verdicts of those. Returns them with the predicted label and the @event's risk.
WITH matched AS MATERIALIZED (
    SELECT variant, sum(share) AS share, @actual AS actual, @fired AS fired FROM (@rows) GROUP BY ALL
)
SELECT variant, share, actual, label, shares[@event + 1] AS risk FROM matched JOIN (@verdicts) USING (fired)
