-- Takes @rows with a variant, a share, a risk and is_event. Returns each variant's AUC.
SELECT variant, sum(others * (riskier - events / 2) ORDER BY risk) / nullif(sum(events) * sum(others), 0)
FROM (
    SELECT variant, risk, sum(share * is_event::INT) AS events, sum(share) - events AS others,
           sum(events) OVER (PARTITION BY variant ORDER BY risk DESC) AS riskier
    FROM (@rows) GROUP BY variant, risk
)
GROUP BY variant
