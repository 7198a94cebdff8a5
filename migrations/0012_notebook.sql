-- A run's note and size, the swept values of a comparison, and what monitor found.
ALTER TABLE sq.stored_runs ADD COLUMN note VARCHAR;

CREATE OR REPLACE VIEW sq.runs AS
WITH sizes AS (
    SELECT run, sum(CASE WHEN conditions > 0 THEN 1 ELSE 0 END) AS rules, sum(conditions) AS conditions
    FROM stored_rules GROUP BY run
    UNION ALL SELECT run, count(*), NULL FROM stored_associations GROUP BY run
    UNION ALL SELECT run, count(*), NULL FROM stored_anomalies GROUP BY run
    UNION ALL SELECT run, count(rule), NULL FROM stored_changes GROUP BY run
)
SELECT run, kind, algorithm, source, target, parameters, seed, resolution, fingerprint,
       training_rows, seconds, created_at, version, engine, details,
       CASE WHEN kind <> 'comparison' THEN coalesce(rules, 0) END::BIGINT AS rules,
       CASE WHEN kind = 'classifier' THEN coalesce(conditions, 0) END::BIGINT AS conditions,
       note
FROM stored_runs LEFT JOIN sizes USING (run)
ORDER BY position;
COMMENT ON VIEW sq.runs IS 'One row for each stored run, oldest first. created_at is in UTC. A default rule does not count among the rules.';

ALTER TABLE sq.stored_comparisons ADD COLUMN parameters JSON DEFAULT '{}';

CREATE OR REPLACE VIEW sq.comparisons AS
SELECT run, algorithm, fold, fold_value, "rows", accuracy, balanced_accuracy,
       baseline, rules, conditions, seconds, auc, caught, r2, mae, parameters
FROM stored_comparisons
ORDER BY run, position;
COMMENT ON VIEW sq.comparisons IS 'One row for each contestant and test fold of a cross-validation. parameters are its swept values. caught is the share of the events among the flagged rows, or else in the riskiest tenth.';

CREATE TABLE sq.stored_monitoring (
    run VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    period_sql VARCHAR,
    period VARCHAR,
    position INTEGER NOT NULL,
    subject VARCHAR NOT NULL,
    rule INTEGER,
    measure VARCHAR NOT NULL,
    expected DOUBLE,
    observed DOUBLE NOT NULL,
    "rows" DOUBLE NOT NULL,
    alarm BOOLEAN NOT NULL,
    checked_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE sq.stored_monitoring IS 'Behind sq.monitoring. period_sql is what --by was.';

CREATE VIEW sq.monitoring AS
SELECT run, source, period, subject, measure, expected, observed, alarm, rule, "rows", checked_at
FROM stored_monitoring
ORDER BY run, min(checked_at) OVER (PARTITION BY run, source), source,
         TRY_CAST(period AS DOUBLE), period, position;
COMMENT ON VIEW sq.monitoring IS 'One row for each check of new rows. subject is a rule or a column, and rows are those behind observed. checked_at is in UTC.';
